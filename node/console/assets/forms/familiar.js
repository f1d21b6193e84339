// Which options people usually set, and what to call them. This only improves on a form: any other option, and any
// plugin that is not named here, is shown as it is declared.

/** @type {Record<string, string[]>} By plugin, or by kind of connection. */
const USUAL = {
  mysql: ["hostname", "port", "username", "password"],
  vitess: ["hostname", "port", "username", "password"],
  kafka: ["bootstrap.servers"],
  "MySQL-CDC": ["startup.mode"],
  mysql_cdc: ["dsn", "stream_snapshot"],
  "Vitess-CDC": ["keyspace", "startup.mode"],
  Kafka: ["topic", "format", "start_mode"],
  Jdbc: ["database", "data_save_mode"],
  Console: ["format"],
  LocalFile: ["path", "format"],
  Route: ["rules", "unmatched"],
  rules: ["from", "table", "when", "columns"],
  Columns: ["tables", "drop", "mask", "hash", "rename"],
  Where: ["tables", "check"],
  env: ["job.mode", "read_limit.rows_per_second"],
};

/** @type {Record<string, string[]>} The options that a choice calls for. */
const CALLED_FOR = {
  "start_mode=specific_offsets": ["start_mode.offset"],
  "start_mode=timestamp": ["start_mode.timestamp"],
  "start_mode=group_offsets": ["consumer.group"],
  "startup.mode=timestamp": ["startup.timestamp"],
  "startup.mode=specific": ["file", "pos", "gtid-set", "vgtid"].map((part) => `startup.specific-offset.${part}`),
  "data_save_mode=CUSTOM_PROCESSING": ["custom_sql"],
};

/** @type {Record<string, string>} */
const LABELS = {
  hostname: "Host",
  port: "Port",
  username: "User",
  password: "Password",
  dsn: "DSN",
  "bootstrap.servers": "Brokers",
  keyspace: "Keyspace",
  topic: "Topic",
  format: "Message format",
  start_mode: "Start from",
  "start_mode.offset": "Offset",
  "startup.mode": "Start with",
  stream_snapshot: "Copy existing rows",
  database: "Database",
  data_save_mode: "If target tables have rows",
  path: "File",
  rules: "Rules",
  unmatched: "If no rule matches",
  from: "Incoming tables",
  when: "Conditions",
  table: "Table",
  tables: "Tables",
  columns: "Columns",
  drop: "Drop",
  mask: "Mask",
  hash: "Hash",
  rename: "Rename",
  check: "Keep rows where",
  "job.mode": "Mode",
  "read_limit.rows_per_second": "Rows a second",
  "read_limit.bytes_per_second": "Bytes a second",
};

/** @type {Record<string, string>} */
const CHOICES = {
  "start_mode=earliest": "The earliest message",
  "start_mode=latest": "New messages only",
  "start_mode=group_offsets": "A consumer group's offsets",
  "start_mode=specific_offsets": "A custom offset",
  "start_mode=timestamp": "A point in time",
  "startup.mode=initial": "A full copy, then changes",
  "startup.mode=snapshot-only": "A full copy only",
  "startup.mode=earliest": "The oldest logged change",
  "startup.mode=latest": "New changes only",
  "startup.mode=specific": "A position in the log",
  "startup.mode=timestamp": "A point in time",
  "data_save_mode=ERROR_WHEN_DATA_EXISTS": "Fail the pre-check",
  "data_save_mode=APPEND_DATA": "Keep them and append",
  "data_save_mode=DROP_DATA": "Clear them first",
  "data_save_mode=CUSTOM_PROCESSING": "Run a statement first",
  "unmatched=keep": "Keep the row's own table",
  "unmatched=stop": "Stop the job",
  "unmatched=ignore": "Leave the row out",
};

/** @type {Record<string, string>} */
const SYSTEMS = {
  "MySQL-CDC": "MySQL",
  mysql_cdc: "MySQL (Redpanda names)",
  "Vitess-CDC": "Vitess",
  Jdbc: "MySQL",
  LocalFile: "File",
  mysql: "MySQL",
  kafka: "Kafka",
  vitess: "Vitess",
};

/** @type {Record<string, [string, string]>} What the two sides of a map are. */
const SIDES = { when: ["Path", "Value"], columns: ["Column", "Path"], rename: ["Column", "New name"] };

/** @type {(name: string) => string} */
export const systemName = (name) => SYSTEMS[name] ?? name;
/** @type {(option: string) => string} */
export const optionLabel = (option) => LABELS[option] ?? option;
/** @type {(option: string, choice: string) => string} */
export const choiceLabel = (option, choice) => CHOICES[`${option}=${choice}`] ?? choice;
/** @type {(option: string) => [string, string]} */
export const mapSides = (option) => SIDES[option] ?? ["Name", "Value"];

/**
 * Whether half a form's width will do for it.
 * @type {(option: Declared) => boolean}
 */
export const isBrief = ({ name, type }) =>
  USUAL.mysql.includes(name) || ["boolean", "integer", "number", "size", "duration"].includes(type);

/** @type {(values: Values) => string[]} */
export const calledFor = (values) =>
  Object.entries(values).flatMap(
    ([name, value]) => (typeof value === "string" && CALLED_FOR[`${name}=${value}`]) || [],
  );

/**
 * The options that stand outside the fold.
 * @type {(owner: string, options: Declared[]) => string[]}
 */
export const usualOptions = (owner, options) => [
  ...(USUAL[owner] ?? options.slice(0, 4).map(({ name }) => name)),
  ...options.filter(({ required }) => required).map(({ name }) => name),
];
