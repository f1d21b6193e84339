// The last step: the pre-check, and how to start.

import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { live } from "../core/live.js";
import { checkbox } from "../ui/inputs.js";
import { codeBlock, fold } from "../ui/widgets.js";
import { precheck } from "./precheck.js";

/** @type {(draft: import("./draft.js").Draft, signal: AbortSignal) => Promise<Step>} */
export async function checkStep(draft, signal) {
  const { element, require } = precheck(() => post("/drafts/check", draft.submission));
  const canCompare = draft.mysqlSink && draft.declarationOf(draft.document.source).connection_kind === "mysql";
  draft.compare &&= Boolean(canCompare);
  const choices = h(
    "div.card",
    canCompare &&
      checkbox("Compare the target with the source once the delay is 0", draft.compare, (on) => (draft.compare = on)),
    checkbox("Leave the job paused", draft.paused, (on) => (draft.paused = on)),
  );
  const render = () => post("/drafts/render", draft.submission);
  const file = () => live(signal, 0, render, ({ text }) => codeBlock("Job file", text)).element;
  return { content: [!draft.version && choices, element, h("div.card", fold("Job file", file))], validate: require };
}
