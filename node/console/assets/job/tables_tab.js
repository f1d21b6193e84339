// A job's tables, with how far each has been copied.

import { at, get } from "../core/api.js";
import { h } from "../core/dom.js";
import { bytes, compact, copiedRows, count, counted, UNKNOWN } from "../core/format.js";
import { live } from "../core/live.js";
import { searchBox } from "../ui/inputs.js";
import { empty } from "../ui/notices.js";
import { Pager, table } from "../ui/table.js";
import { badge, progress } from "../ui/widgets.js";
import { copyAgainButton } from "./actions.js";

/** @type {(item: TableStatus) => Child} */
function copyOf({ table: name, copy, copied_rows, estimated_rows }) {
  if (copy !== "copying") return copy === "none" ? UNKNOWN : badge(copy);
  const figures = h("span.help", copiedRows(copied_rows, estimated_rows, compact));
  return h("div.row", badge(copy), progress(`Copy of ${name}`, copied_rows, estimated_rows), figures);
}

/** @type {Tab} */
export function tablesTab({ path, signal, job, refresh }) {
  let filter = "";
  const pager = new Pager(50, () => view.refresh());
  const load = () => get(path + at`/tables?offset=${pager.offset}&limit=${pager.limit}&filter=${filter}`);
  /** @type {(item: TableStatus) => Row} */
  const row = (item) => [
    `${item.sink} ${item.table}`,
    [item.table, job.sinks.length > 1 && h("p.help", item.sink)],
    copyOf(item),
    count(item.rows),
    bytes(item.bytes),
    h(item.errors ? "span.bad.toned" : "span", count(item.errors)),
    h("div.actions", copyAgainButton(job, refresh, item)),
  ];
  const tally = h("p.muted.grow");
  /** @type {(page: {items: TableStatus[], total: number}) => Child} */
  const render = ({ items, total }) => {
    tally.textContent = counted(total, "table");
    if (!total && filter) return empty("search", "No table matches", "Try another name.");
    if (!total) return empty("database", "No tables yet", "A table is listed once the running job has met it.");
    const columns = ["Table|name", "Copy|copy", "Rows|number", "Bytes|number", "Errors|number", "Actions|tools"];
    return [table("Tables", columns, items.map(row)), pager.controls(total)];
  };
  /** @type {Live} */
  const view = live(signal, 2, load, render);
  const search = searchBox("Search tables", (text) => {
    filter = text;
    pager.turnTo(0);
  });
  return [h("div.row", search, tally, copyAgainButton(job, refresh)), view.element];
}
