// One comparison's result, table by table.

import { request } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { count, counted, moment } from "../core/format.js";
import { inform } from "../ui/dialogs.js";
import { notice } from "../ui/notices.js";
import { Pager, table } from "../ui/table.js";
import { badge, codeBlock } from "../ui/widgets.js";

const FIGURES = /** @type {const} */ (["rows", "missing", "surplus", "different", "repaired"]);
const COLUMNS = [
  "Table|name",
  "Result",
  "Rows|number",
  "Missing|number",
  "Surplus|number",
  "Different|number",
  "Repaired|number",
];

/** @type {(compared: ComparedTable) => Row} */
function row(compared) {
  const { sink, table: name, result, keys, lacks, notes, not_compared, not_repaired } = compared;
  const remarks = [not_compared, not_repaired, ...lacks, ...notes].map((text) => text && h("p.help", text));
  const listed = keys.map(({ is, key }) => `${is} ${JSON.stringify(key)}`).join("\n");
  const rows = listed && h("details", h("summary", counted(keys.length, "key")), codeBlock(`Keys of ${name}`, listed));
  return [`${sink} ${name}`, [name, remarks, rows], badge(result), ...FIGURES.map((figure) => count(compared[figure]))];
}

/** @type {(path: string, id: number) => Promise<void>} */
export async function showComparison(path, id) {
  /** @type {Comparison} */
  const { started_at, failure, abridged, result } = await request("GET", `${path}/comparisons/${id}`, { exact: true });
  const tables = (result?.tables ?? []).toSorted((a, b) => Number(a.result === "equal") - Number(b.result === "equal"));
  const body = h("div.stack");
  const pager = new Pager(20, () => draw());
  /** @type {() => void} */
  const draw = () =>
    patch(
      body,
      failure && notice("bad", failure.cause, failure.remedy),
      abridged && notice("info", "Only a part of this result is kept", "Some keys, reasons or tables are left out."),
      tables.length > 0 && table("Compared tables", COLUMNS, pager.slice(tables).map(row)),
      pager.controls(tables.length),
    );
  draw();
  inform(`Comparison of ${moment(started_at)}`, body, "wider");
}
