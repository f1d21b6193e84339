// Shows what a draft makes of a few real records.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { live } from "../core/live.js";
import { button } from "../ui/buttons.js";
import { icon } from "../ui/icons.js";
import { searchBox } from "../ui/inputs.js";
import { empty, notice } from "../ui/notices.js";
import { card, codeBlock } from "../ui/widgets.js";

/** @type {(title: string, value: unknown) => HTMLElement} */
const sample = (title, value) =>
  h("div.stack.tight", h("p.help", title), codeBlock(title, JSON.stringify(value ?? {}, null, 1)));

/** @type {(record: Previewed) => HTMLElement} */
function recordView({ source, mapped, error }) {
  const outcome = error
    ? notice("warn", error)
    : mapped.length
      ? mapped.map(({ table, operation, row }) => sample(`${table} · ${operation}`, row))
      : h("p.help", "Left out");
  const title = [source.database, source.table].filter(Boolean).join(".") || source.position || "Source";
  return h("div.record", sample(title, source.record ?? source.row), icon("arrow"), h("div.stack.tight", outcome));
}

/** @type {(preview: {records: Previewed[]}) => Child} */
function recordsView({ records }) {
  if (!records.length) return empty("file", "No records yet", "The source has nothing to show.");
  const isDry = records.every(({ mapped, error }) => !mapped.length && !error);
  return [
    isDry && notice("warn", "None of these records reaches a target", "Check the rules' conditions."),
    records.map(recordView),
  ];
}

/**
 * It follows the edits that are made within `editors`.
 * @type {(draft: import("./draft.js").Draft, editors: HTMLElement, signal: AbortSignal) => HTMLElement}
 */
export function previewCard(draft, editors, signal) {
  let table = "";
  let shown = "";
  let timer = 0;
  /** @type {() => Promise<{records: Previewed[]}>} */
  const load = () => {
    shown = JSON.stringify(draft.submission);
    const body = { ...draft.submission, table: table || undefined, limit: 4 };
    return request("POST", "/drafts/preview", { body, exact: true });
  };
  const view = live(signal, 0, load, recordsView);
  const follow = () => {
    clearTimeout(timer);
    timer = setTimeout(() => shown === JSON.stringify(draft.submission) || view.refresh(), 700);
  };
  for (const event of ["input", "click", "focusin"]) editors.addEventListener(event, follow);
  const chooser = searchBox("Only this database.table", (text) => {
    table = text;
    view.refresh();
  });
  return card("Preview", button("Refresh", view.refresh, { kind: "small", icon: "again" }), chooser, view.element);
}
