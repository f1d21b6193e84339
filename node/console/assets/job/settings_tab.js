// A job's rate limits, its options and its file.

import { put, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, optionText } from "../core/format.js";
import { live } from "../core/live.js";
import { systemName } from "../forms/familiar.js";
import { form, linkButton } from "../ui/buttons.js";
import { field, numberInput } from "../ui/inputs.js";
import { toast } from "../ui/notices.js";
import { card, codeBlock, copyButton, facts } from "../ui/widgets.js";

const MEBIBYTE = 1024 ** 2;
const MOST_LISTED = 10;

/** @type {(value: OptionValue) => string} */
function valueText(value) {
  const more = Array.isArray(value) ? value.length - MOST_LISTED : 0;
  return more > 0 ? `${optionText(value.slice(0, MOST_LISTED))} and ${count(more)} more` : optionText(value);
}

/** @type {(title: string, options: Values) => Child} */
const section = (title, options) =>
  h("div", h("h3", title), facts(Object.entries(options).map(([name, value]) => [name, valueText(value)])));

/** @type {(view: JobView, changed: () => Promise<void>) => HTMLElement} */
function limitsCard({ path, job }, changed) {
  const rows = numberInput(job.limits.rows_per_second, "No limit");
  const mebibytes = numberInput(job.limits.bytes_per_second / MEBIBYTE, "No limit", "any");
  const save = async () => {
    const limits = {
      rows_per_second: Number(rows.value),
      bytes_per_second: Math.ceil(Number(mebibytes.value) * MEBIBYTE),
    };
    await put(`${path}/limits`, limits);
    toast("The limits have changed.");
    await changed();
  };
  const about = h("p.muted", "They hold for each target, and take effect at once with no restart.");
  const fields = h("div.fields", field("Rows a second", rows), field("MiB a second", mebibytes));
  return card("Rate limits", null, form([about, fields], "Apply limits", save));
}

/** @type {Tab} */
export function settingsTab(view) {
  const { path, signal, job } = view;
  const canChange = job.state !== "terminated";
  /** @type {(definition: {text: string, document: JobDocument}) => Child} */
  const render = ({ text, document: { env, source, transforms, sinks } }) => {
    const options = card(
      "Options",
      canChange && linkButton("Edit job", `#${path}/edit`, { kind: "small" }),
      section("Job", { "job.name": job.name, ...env }),
      section(`Source: ${systemName(source.plugin)}`, source.options),
      transforms.map((block) => section(`Transform: ${block.plugin}`, block.options)),
      sinks.map((block) => section(`Target: ${systemName(block.plugin)}`, block.options)),
    );
    const tools = [copyButton(text), canChange && linkButton("Edit file", `#${path}/file`, { kind: "small" })];
    return h("div.columns", options, card("Job file", tools, codeBlock("HOCON", text)));
  };
  const definition = live(signal, 10, () => request("GET", `${path}/definition`, { exact: true }), render);
  return [canChange && limitsCard(view, definition.refresh), definition.element];
}
