// The list of jobs.

import { at, get } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { compact, count, delay, UNKNOWN } from "../core/format.js";
import { live } from "../core/live.js";
import { toggleButton } from "../job/actions.js";
import { flowOf, isActive } from "../job/summary.js";
import { linkButton } from "../ui/buttons.js";
import { choicesOf, matches, searchBox, segments } from "../ui/inputs.js";
import { empty } from "../ui/notices.js";
import { Pager, table } from "../ui/table.js";
import { badge, facts, pageHeader } from "../ui/widgets.js";

/** @type {Record<string, (job: Job) => boolean>} */
const GROUPS = {
  All: () => true,
  Active: isActive,
  Failed: ({ state }) => state === "failed",
  Paused: ({ state }) => state === "paused",
  Ended: ({ state }) => state === "finished" || state === "terminated",
};

const COLUMNS = [
  "Job|name",
  "State",
  "Source and target|brief",
  "Sync delay|number",
  "Rows/s|number",
  "Rows|number",
  "Node|brief",
  "Actions|tools",
];

/** @type {(jobs: Job[]) => HTMLElement} */
function totals(jobs) {
  const active = jobs.filter(isActive);
  const failed = jobs.filter(GROUPS.Failed).length;
  const delays = active.flatMap(({ lag_seconds }) => lag_seconds ?? []);
  const rate = active.reduce((sum, job) => sum + job.rows_per_second, 0);
  return facts(
    [
      ["Active", `${count(active.length)} of ${count(jobs.length)}`],
      ["Failed", h(failed ? "span.bad.toned" : "span", count(failed))],
      ["Longest delay", delays.length ? delay(Math.max(...delays)) : UNKNOWN],
      ["Throughput", `${compact(rate)} rows/s`],
    ],
    "tiles",
  );
}

/** @type {Page} */
export function jobsPage(signal) {
  const chosen = { text: "", group: "All" };
  const pager = new Pager(50, () => view.redraw());
  /** @type {(change: object) => unknown} */
  const narrow = (change) => Object.assign(chosen, change) && pager.turnTo(0);
  const tools = h(
    "div.page-header",
    { hidden: true },
    segments("State", choicesOf(Object.keys(GROUPS)), chosen.group, (group) => narrow({ group })),
    searchBox("Search jobs", (text) => narrow({ text })),
  );
  const tiles = h("div", { hidden: true });
  /** @type {(job: Job) => Row} */
  const row = (job) => {
    const note = job.failure?.cause ?? job.waiting;
    return [
      job.name,
      [h("a.strong", { href: at`#/jobs/${job.name}` }, job.name), note && h("p.help.clipped", { title: note }, note)],
      badge(job.state),
      flowOf(job),
      isActive(job) ? delay(job.lag_seconds) : UNKNOWN,
      isActive(job) ? compact(job.rows_per_second) : UNKNOWN,
      count(job.rows),
      job.node || UNKNOWN,
      h("div.actions", toggleButton(job, view.refresh, true)),
    ];
  };
  const create = () => linkButton("Create job", "#/new", { kind: "primary", icon: "plus" });
  /** @type {(jobs: Job[]) => Child} */
  const render = (jobs) => {
    tools.hidden = tiles.hidden = !jobs.length;
    patch(tiles, totals(jobs));
    if (!jobs.length)
      return empty(
        "jobs",
        "No jobs yet",
        "A job copies a source's rows to a target, and keeps them in step.",
        linkButton("Create your first job", "#/new"),
      );
    const found = jobs.filter((job) => GROUPS[chosen.group](job) && matches(job.name, chosen.text));
    if (!found.length) return empty("search", "No job matches", "Try another name or state.");
    return [table("Jobs", COLUMNS, pager.slice(found).map(row)), pager.controls(found.length)];
  };
  /** @type {Live} */
  const view = live(signal, 2, () => get("/jobs"), render);
  const paste = linkButton("Paste a job file", "#/paste", { icon: "file" });
  return [
    pageHeader("Jobs", "Each job replicates one source to its targets.", paste, create()),
    tiles,
    tools,
    view.element,
  ];
}
