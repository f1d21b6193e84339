// Pause, resume, terminate, delete and skip.

import { at, get, post, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { button } from "../ui/buttons.js";
import { confirmThen } from "../ui/dialogs.js";
import { toast } from "../ui/notices.js";
import { codeBlock } from "../ui/widgets.js";
import { isActive } from "./summary.js";

/** @typedef {() => Promise<void>} Refresh */

/** @type {(name: string, verb: string, done: string, refresh: Refresh) => Promise<void>} */
async function act(name, verb, done, refresh) {
  await post(at`/jobs/${name}/${verb}`);
  toast(`${done} ${name}.`);
  await refresh();
}

/**
 * One button that pauses or resumes, so that it keeps the focus as the state changes.
 * @type {(job: Job, refresh: Refresh, inList?: boolean) => Child}
 */
export function toggleButton(job, refresh, inList = false) {
  const { name, state } = job;
  if (state === "terminated") return null;
  const pauses = isActive(job);
  const label = pauses ? "Pause" : state === "paused" ? "Resume" : state === "failed" ? "Retry" : "Run again";
  const work = () => (pauses ? act(name, "pause", "Paused", refresh) : act(name, "resume", "Resumed", refresh));
  const look = inList ? { kind: "small", name: `${label} ${name}` } : {};
  return button(label, work, { ...look, key: "toggle", icon: pauses ? "pause" : "play" });
}

/** @type {(job: Job, refresh: Refresh) => Child} */
export function terminateButton({ name, state }, refresh) {
  const about = h("p", "It stops for good and cannot be resumed. What it has written stays in the target.");
  const ask = () =>
    confirmThen(`Terminate ${name}?`, about, "Terminate", () => act(name, "terminate", "Terminated", refresh));
  return state !== "terminated" && button("Terminate", ask, { kind: "risky" });
}

/**
 * The lines after a sentence are the statements that clear what it names.
 * @type {(sentence: string) => Child}
 */
function remainder(sentence) {
  const [words, ...statements] = sentence.split("\n");
  return [h("p", words), statements.length > 0 && codeBlock("Statements", statements.join("\n"))];
}

/** @type {(job: Job) => Child} */
export function deleteButton({ name }) {
  const work = async () => {
    await remove(at`/jobs/${name}`);
    toast(`Deleted ${name}.`);
    location.hash = "#/jobs";
  };
  const ask = async () => {
    /** @type {{remains: string[]}} */
    const { remains } = await get(at`/jobs/${name}/remains`);
    const left = remains.map(remainder);
    const about = [
      h("p", "The node forgets the job and its history. This cannot be undone."),
      left.length > 0 && h("div.stack.tight", h("h3", "What stays behind"), left),
    ];
    confirmThen(`Delete ${name}?`, about, "Delete", work, "danger", "wide");
  };
  return button("Delete", ask, { kind: "risky" });
}

/**
 * For one table in one sink, or else for all.
 * @type {(job: Job, refresh: Refresh, only?: TableStatus) => Child}
 */
export function copyAgainButton({ name, source, state }, refresh, only) {
  const what = only?.table ?? "every table";
  const work = async () => {
    await post(at`/jobs/${name}/resnapshot`, only && { tables: [only.table], sink: only.sink });
    toast(`The job copies ${what} again.`);
    await refresh();
  };
  const about = h("p", "The target's rows are removed, and replaced by those that the source has now.");
  const ask = () => confirmThen(`Copy ${what} again?`, about, "Copy again", work);
  const look = only && { kind: "small", name: `Copy ${what} again` };
  return source !== "Kafka" && state !== "terminated" && button(only ? "Copy again" : "Copy all again", ask, look);
}

/** @type {(job: Job, refresh: Refresh) => Child} */
export function skipButton({ name, failure }, refresh) {
  const about = [
    h(
      "p",
      "The change that stopped the job is kept as a dead letter, and the job goes on. The target will lack that change.",
    ),
    h("p.muted", failure?.cause),
  ];
  const ask = () =>
    confirmThen("Skip this change?", about, "Skip", () => act(name, "skip", "Skipped a change in", refresh));
  return failure?.can_skip && button("Skip this change", ask);
}
