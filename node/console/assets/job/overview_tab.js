// How a job is doing: delay, throughput, and each target's phase and stages.

import { h } from "../core/dom.js";
import { compact, copiedRows, count, counted, delay, duration, titled, UNKNOWN } from "../core/format.js";
import { Pager } from "../ui/table.js";
import { badge, card, facts, progress } from "../ui/widgets.js";
import { chartCard } from "./chart.js";
import { isActive } from "./summary.js";

const WAITS = { source_wait: "the source", limit_wait: "the rate limit", credit_wait: "later stages" };

/** @type {(job: JobDetail) => string} */
function delayNote(job) {
  if (!isActive(job)) return "The job is not running";
  if (job.state === "copying") return "Existing rows are being copied";
  if (job.lag_seconds === null) return "Not known yet";
  return job.lag_seconds < 1 ? "The target has caught up" : "Behind the source";
}

/** @type {(job: JobDetail) => HTMLElement} */
function tiles(job) {
  const limit = job.limits.rows_per_second;
  const letters = job.lanes.reduce((sum, lane) => sum + lane.dead_letters, 0);
  const headrooms = job.lanes.flatMap((lane) => lane.headroom_seconds ?? []);
  const rate = isActive(job) ? `${compact(job.rows_per_second)} rows/s` : UNKNOWN;
  return facts(
    [
      ["Sync delay", [h("span", delay(isActive(job) ? job.lag_seconds : null)), h("small", delayNote(job))]],
      ["Throughput", [rate, h("small", limit ? `Limited to ${count(limit)}` : "No limit on rows")]],
      [
        "Rows delivered",
        [count(job.rows), h("small", letters ? counted(letters, "dead letter") : "Since it last started")],
      ],
      [
        "Binlog headroom",
        headrooms.length > 0 && [duration(Math.min(...headrooms)), h("small", "Until its position is purged")],
      ],
    ],
    "tiles",
  );
}

/** @type {(seconds: Lane["stage_seconds"]) => Child} */
function stages(seconds) {
  const all = Object.entries(seconds).filter(([stage]) => !(stage in WAITS));
  const total = all.reduce((sum, [, spent]) => sum + spent, 0);
  if (!total) return h("p.muted", "No work has been done yet.");
  const rows = all.map(([stage, spent]) =>
    h(
      "li",
      h("span", titled(stage)),
      progress(`Share of ${stage}`, spent, total),
      h("span", spent < 1 ? `${count(spent * 1000)} ms` : duration(spent)),
      h("span.muted", `${count((100 * spent) / total)}%`),
    ),
  );
  const waits = Object.entries(WAITS).flatMap(([stage, what]) =>
    seconds[stage] >= 0.1 ? `${duration(seconds[stage])} for ${what}` : [],
  );
  return [h("ul.stages", rows), waits.length > 0 && h("p.help", `The reader has waited ${waits.join(", ")}.`)];
}

/** @type {(copy: NonNullable<Lane["copy"]>) => HTMLElement} */
function copying({ table, rows, estimated_rows, seconds_left, tables_left }) {
  const rest = [
    seconds_left && `about ${duration(seconds_left)} left`,
    tables_left && `${counted(tables_left, "table")} to go`,
  ];
  return h(
    "div.stack.tight",
    h("p", "Copying ", h("span.strong", table)),
    progress(`Copy of ${table}`, rows, estimated_rows),
    h("p.help", [copiedRows(rows, estimated_rows), ...rest].filter(Boolean).join(" · ")),
  );
}

/** @type {(lane: Lane) => HTMLElement} */
function laneCards(lane) {
  const name = [lane.sink, lane.part].filter(Boolean).join(" · ");
  const state = card(
    "Target",
    badge(lane.copy && lane.phase === "running" ? "copying" : lane.phase),
    lane.copy && copying(lane.copy),
    facts([
      ["Sink", name],
      ["Waiting", lane.waiting],
      ["Node", lane.part && lane.node],
      ["Delay", delay(lane.lag_seconds)],
      ["Position", lane.position && h("code", lane.position)],
      ["Last checkpoint", lane.checkpoint_age_seconds !== null && `${delay(lane.checkpoint_age_seconds)} ago`],
      ["Reconnections", count(lane.restarts)],
    ]),
  );
  return h(
    "div.columns.even",
    { "data-key": name },
    state,
    card("Time in each stage", null, stages(lane.stage_seconds)),
  );
}

/** @type {Tab} */
export function overviewTab({ path, signal, follow, refresh }) {
  const pager = new Pager(8, refresh);
  const lanes = follow((job) => [pager.slice(job.lanes).map(laneCards), pager.controls(job.lanes.length)]);
  return [follow(tiles), chartCard(path, signal), lanes];
}
