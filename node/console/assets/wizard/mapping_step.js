// The step that edits transforms, beside what they make of real records.

import { h, replace } from "../core/dom.js";
import { optionText } from "../core/format.js";
import { usualOptions } from "../forms/familiar.js";
import { optionForm } from "../forms/option_form.js";
import { flow } from "../job/summary.js";
import { button } from "../ui/buttons.js";
import { card, helpText } from "../ui/widgets.js";
import { splitName } from "./draft.js";
import { ruleSource } from "./objects_step.js";
import { previewCard } from "./preview.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** @type {(column: string) => string} */
const pathOf = (column) => `$.data.${/^[A-Za-z_]\w*$/.test(column) ? column : JSON.stringify(column)}`;

/** @type {(draft: Draft) => import("../forms/option_form.js").Helpers} */
function ruleHelpers(draft) {
  const sink = draft.mysqlSink;
  /** @type {(rule: Values, sink: Block) => Promise<void>} */
  const fill = async (rule, sink) => {
    const [database, table] = splitName(optionText(rule.table));
    if (!table) throw new Error("Name the rule's table first.");
    const names = await draft.names(sink, "columns", {
      database: draft.targetDatabase ?? database,
      table,
    });
    if (!names.length) throw new Error(`The target has no table ${rule.table} yet.`);
    rule.columns = { ...Object.fromEntries(names.map((name) => [name, pathOf(name)])), ...rule.columns };
  };
  return {
    noun: "rule",
    summary: (rule) =>
      Object.keys(rule).length > 0 && flow(ruleSource(rule) || "Every row", optionText(rule.table) || "its own table"),
    tools: (rule, redraw) =>
      sink && button("List the target's columns", () => fill(rule, sink).then(redraw), { kind: "small" }),
  };
}

/** @type {(draft: Draft, signal: AbortSignal) => Promise<Step>} */
export async function mappingStep(draft, signal) {
  const { route, document } = draft;
  const list = h("div.stack");
  /** @type {(block: Block, index: number) => HTMLElement} */
  const editor = (block, index) => {
    const { name, help, options } = draft.declarationOf(block);
    const drop = () => document.transforms.splice(index, 1) && draw();
    const about =
      block === route ? "Without a rule, each table and column keeps its name." : helpText(help.split(" See ")[0]);
    return card(
      block === route ? "Tables and columns" : name,
      block !== route && button("Remove", drop, { kind: "small.risky", name: `Remove ${name}` }),
      h("p.muted", about),
      optionForm(options, block.options, usualOptions(name, options), name === "Route" ? ruleHelpers(draft) : {}),
    );
  };
  const draw = () => replace(list, document.transforms.map(editor));
  const adders = draft.catalog.transforms.map(({ name }) => {
    const add = () => {
      document.transforms.push({ plugin: name, options: {} });
      draw();
      list.lastElementChild?.querySelector("input")?.focus();
    };
    return button(name, add, { kind: "small", icon: "plus", name: `Add ${name}` });
  });
  draw();
  const editors = h("div.stack", list, h("div.actions", h("span.muted", "Add a transform:"), adders));
  return { content: h("div.columns", editors, h("div.preview", previewCard(draft, editors, signal))) };
}
