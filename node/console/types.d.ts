// The types that the scripts' annotations name. Those of the API follow node/api/openapi/.

interface JSON {
  rawJSON(text: string): unknown;
}

// The page

type Child = Node | string | number | false | null | undefined | Child[];
type Props = Record<string, unknown>;
type TagOf<S extends string> = S extends `${infer Tag}.${string}` ? Tag : S;
type ElementOf<S extends string> =
  TagOf<S> extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[TagOf<S>] : HTMLElement;
type Row = [key: string | number, ...cells: Child[]];
type Live = { element: HTMLElement; refresh: () => Promise<void>; redraw: () => void };
/** The signal tells that the user has left. The names are those in the address. */
type Page = (signal: AbortSignal, ...names: string[]) => Child | Promise<Child>;
/** `keep` puts the step's choices into the draft; `validate` throws if the user may not go on. */
type Step = { content: Child; keep?: () => void; validate?: () => unknown };
type Tab = (view: JobView) => Child | Promise<Child>;
type Async<F extends Page | Tab> = (...given: Parameters<F>) => Promise<Child>;

interface JobView {
  /** Of the job, in the API and in the console's addresses alike. */
  path: string;
  signal: AbortSignal;
  /** As it was when the page opened. */
  job: JobDetail;
  /** A region that is drawn again whenever the job has been loaded. */
  follow: (render: (job: JobDetail) => Child) => HTMLElement;
  refresh: () => Promise<void>;
}

// Definitions

// biome-ignore lint/suspicious/noExplicitAny: an option's declaration decides its type.
type OptionValue = any;
type Values = Record<string, OptionValue>;
type Block = { plugin: string; connection?: string; options: Values };
type JobDocument = { env: Values; source: Block; transforms: Block[]; sinks: Block[] };
type Declaration = { name: string; help: string; connection_kind?: string; options: Declared[] };
type Connection = { name: string; kind: string; options: Values; updated_at: number };
type Listed = { name: string };
type Listing = { items: Listed[]; total: number };
type Previewed = {
  source: Partial<Record<"database" | "table" | "operation" | "position", string> & Record<"row" | "record", unknown>>;
  mapped: { sink: string; table: string; operation: string; row: unknown }[];
  error?: string;
};
type Finding = { item: string; verdict: "pass" | "warn" | "fail"; detail: string; remedy: string };
type CheckReport = { passed: boolean; items: Finding[] };

interface Declared {
  name: string;
  type: string;
  help: string;
  default?: string;
  choices?: string[];
  required?: boolean;
  members?: Declared[];
}

interface Catalog {
  env: Declaration;
  sources: Declaration[];
  transforms: Declaration[];
  sinks: Declaration[];
  connections: Record<string, Declaration>;
}

// Jobs

type Failure = { cause: string; remedy?: string; can_skip?: boolean };
type Sample = Record<string, number | null>;
type LogLine = { sequence: number; at: number; level: string; message: string; node: string };
type Letter = Record<"sink" | "ts" | "database" | "table" | "operation" | "cause", string> & { ordinal: unknown };

interface Job {
  name: string;
  state: "starting" | "copying" | "running" | "paused" | "failed" | "finished" | "terminated";
  node: string;
  lag_seconds: number | null;
  rows: number;
  rows_per_second: number;
  source: string;
  sinks: string[];
  waiting: string;
  failure: Failure | null;
  retry_at: number | null;
  created_at: number;
}

interface JobDetail extends Job {
  limits: { rows_per_second: number; bytes_per_second: number };
  lanes: Lane[];
}

interface Lane {
  sink: string;
  part: string;
  node: string;
  phase: string;
  retrying: boolean;
  waiting: string;
  position: string;
  lag_seconds: number | null;
  dead_letters: number;
  restarts: number;
  checkpoint_age_seconds: number | null;
  headroom_seconds: number | null;
  stage_seconds: Record<string, number>;
  copy: {
    table: string;
    rows: number;
    estimated_rows: number;
    seconds_left: number | null;
    tables_left: number;
  } | null;
}

interface TableStatus {
  sink: string;
  table: string;
  rows: number;
  bytes: number;
  errors: number;
  copy: "none" | "waiting" | "copying" | "done";
  copied_rows: number;
  estimated_rows: number;
}

interface HistoryEntry {
  version: number;
  changed_at: number;
  added: string[];
  removed: string[];
  changes: { option: string; from: OptionValue; to: OptionValue }[];
}

interface Comparison {
  id: number;
  trigger: "manual" | "zero_delay" | "schedule" | "cutover";
  repair: boolean;
  state: "running" | "equal" | "differs" | "not_compared" | "failed";
  started_at: number;
  ended_at: number | null;
  progress: { table: string; rows: number } | null;
  failure: Failure | null;
  abridged?: boolean;
  result?: { tables: ComparedTable[] } | null;
}

interface ComparedTable extends Record<"rows" | "missing" | "surplus" | "different" | "repaired", number> {
  sink: string;
  table: string;
  result: string;
  keys: { is: string; key: unknown }[];
  lacks: string[];
  notes: string[];
  not_compared: string | null;
  not_repaired: string | null;
}

// The service

type Session = { node: string; version: string; clustered: boolean };
type Contact = { name: string; kind: string };
type Alert = { job?: string; kind: string; detail: string; since_at: number };

interface JobAlerts {
  rules: { failure: boolean; comparison: boolean; lag_seconds: number; headroom_seconds: number };
  defaults: Values;
  contacts: string[];
  firing: Alert[];
  recent: { kind: string; status: string; at: number; detail: string }[];
}

interface Member {
  id: string;
  url: string;
  state: "ready" | "draining" | "unreachable";
  self: boolean;
  version: string;
  load: number | null;
  units: { job: string; part: string }[];
}
