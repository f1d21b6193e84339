// The changes that were set aside.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment, UNKNOWN } from "../core/format.js";
import { live } from "../core/live.js";
import { button } from "../ui/buttons.js";
import { inform } from "../ui/dialogs.js";
import { empty } from "../ui/notices.js";
import { Pager, table } from "../ui/table.js";
import { codeBlock, helpText } from "../ui/widgets.js";

const COLUMNS = ["Time|brief", "Table|name", "Operation", "Cause|name", "Actions|tools"];

/** @type {(letter: Letter) => Row} */
function row(letter) {
  const { sink, ordinal, ts, database, table: name, operation, cause } = letter;
  const open = () =>
    inform("Dead letter", [h("p", cause), codeBlock("The letter", JSON.stringify(letter, null, 2))], "wide");
  return [
    JSON.stringify([sink, ordinal]),
    moment(Date.parse(ts) || null),
    [database, name].filter(Boolean).join(".") || UNKNOWN,
    operation,
    cause,
    h("div.actions", button("View", open, { kind: "small" })),
  ];
}

/** @type {Tab} */
export function lettersTab({ path, signal }) {
  const pager = new Pager(25, () => view.refresh());
  const load = () =>
    request("GET", `${path}/dead-letters?offset=${pager.offset}&limit=${pager.limit}`, { exact: true });
  const about = "A change is kept here if you skip it, or if its target has `on_error = dead_letter`.";
  /** @type {(page: {items: Letter[], total: number}) => Child} */
  const render = ({ items, total }) =>
    total
      ? [table("Dead letters", COLUMNS, items.map(row)), pager.controls(total)]
      : empty("good", "No dead letters", helpText(about));
  /** @type {Live} */
  const view = live(signal, 5, load, render);
  return view.element;
}
