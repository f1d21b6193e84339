// Comparing the target with the source: now, by a schedule, and what came of it.

import { get, post, put } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, duration, moment, UNKNOWN } from "../core/format.js";
import { live } from "../core/live.js";
import { button, form } from "../ui/buttons.js";
import { confirmThen } from "../ui/dialogs.js";
import { checkbox, choicesOf, field, numberInput, select } from "../ui/inputs.js";
import { empty, toast } from "../ui/notices.js";
import { table } from "../ui/table.js";
import { badge, card } from "../ui/widgets.js";
import { showComparison } from "./comparison_report.js";

const TRIGGERS = { manual: "By request", zero_delay: "At zero delay", schedule: "By schedule", cutover: "Cutover" };
const COLUMNS = ["Started|brief", "Result", "Why|brief", "Took|number", "Detail|name", "Actions|tools"];

/** @type {(path: string, comparison: Comparison) => Row} */
function row(path, { id, trigger, repair, state, started_at, ended_at, progress, failure }) {
  const runs = state === "running";
  const tool = runs
    ? button("Stop", () => post(`${path}/comparisons/${id}/stop`), { kind: "small" })
    : button("Details", () => showComparison(path, id), { kind: "small" });
  return [
    id,
    moment(started_at),
    runs ? badge("copying", "Comparing") : badge(state),
    TRIGGERS[trigger],
    ended_at ? duration((ended_at - started_at) / 1000) : UNKNOWN,
    failure?.cause ??
      (runs ? progress?.table && `${progress.table}: ${counted(progress.rows, "row")}` : repair && "With repair"),
    h("div.actions", tool),
  ];
}

/** @type {Async<Tab>} */
export async function comparisonsTab({ path, signal, job }) {
  const readsKafka = job.source === "Kafka";
  /** @type {[{at_zero_delay: boolean, every_seconds: number, origin?: string}, Job[]]} */
  const [schedule, jobs] = await Promise.all([get(`${path}/comparison-schedule`), readsKafka ? get("/jobs") : []]);
  /** @type {(comparisons: Comparison[]) => Child} */
  const render = (comparisons) =>
    comparisons.length
      ? table(
          "Comparisons",
          COLUMNS,
          comparisons.map((comparison) => row(path, comparison)),
        )
      : empty(
          "search",
          "No comparisons yet",
          "A comparison checks every row of a MySQL target against the source, while the job runs.",
        );
  const view = live(signal, 2, () => get(`${path}/comparisons`), render);
  /** @type {(repair: boolean) => Promise<void>} */
  const compare = async (repair) => {
    await post(`${path}/comparisons`, { repair, origin: schedule.origin || undefined });
    await view.refresh();
  };
  const about = h(
    "p",
    "Rows that differ are rewritten in the target, and rows that the source lacks are deleted there.",
  );
  const repair = () => confirmThen("Compare and repair?", about, "Repair", () => compare(true));
  const minutes = numberInput(schedule.every_seconds / 60, "Never", "any");
  const save = async () => {
    await put(`${path}/comparison-schedule`, {
      ...schedule,
      origin: schedule.origin || undefined,
      every_seconds: Math.round(Number(minutes.value) * 60),
    });
    toast("Saved the schedule.");
  };
  const producers = jobs.filter(({ source }) => source !== "Kafka").map(({ name }) => name);
  const origin = select(
    [["", "Choose…"], ...choicesOf(producers)],
    schedule.origin ?? "",
    (name) => (schedule.origin = name),
  );
  const fields = [
    checkbox(
      "Compare when the delay first reaches 0, and after each change to the job",
      schedule.at_zero_delay,
      (on) => (schedule.at_zero_delay = on),
    ),
    h(
      "div.fields",
      field("Compare every (minutes)", minutes),
      readsKafka &&
        field("Producing job", origin, "The target is compared with the source of the job that fills the topics."),
    ),
  ];
  const tools = h(
    "div.actions.footer",
    button("Compare and repair", repair),
    button("Compare now", () => compare(false), { kind: "primary" }),
  );
  return [tools, view.element, card("Schedule", null, form(fields, "Save schedule", save, { kind: "" }))];
}
