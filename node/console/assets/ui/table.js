// Tables of data, and pages of long ones.

import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { button } from "./buttons.js";

/**
 * `columns` are titles, each with any classes after a "|". A row is its key, then its cells.
 * @type {(label: string, columns: string[], rows: Row[]) => HTMLElement}
 */
export function table(label, columns, rows) {
  const heads = columns.map((column) => column.split("|"));
  const head = heads.map(([title, kind = ""]) => h(`th.${kind}`, { scope: "col" }, h("span", title)));
  const body = rows.map(([key, ...cells]) =>
    h(
      "tr",
      { "data-key": key },
      cells.map((cell, index) => h(`td.${heads[index][1] ?? ""}`, [cell])),
    ),
  );
  return h("div.table", h("table", { "aria-label": label }, h("thead", h("tr", head)), h("tbody", body)));
}

/** Which part of a long list is shown. */
export class Pager {
  offset = 0;

  /** @param {number} limit @param {() => unknown} turned */
  constructor(limit, turned) {
    this.limit = limit;
    this.turned = turned;
  }

  /** @param {number} offset */
  turnTo(offset) {
    this.offset = offset;
    return this.turned();
  }

  /** @template T @param {T[]} items */
  slice(items) {
    if (this.offset >= items.length) this.offset = 0;
    return items.slice(this.offset, this.offset + this.limit);
  }

  /** @param {number} total */
  controls(total) {
    const { offset, limit } = this;
    const end = Math.min(total, offset + limit);
    return (
      (total > limit || offset > 0) &&
      h(
        "div.pager",
        h("span.muted", `${count(Math.min(offset + 1, total))}–${count(end)} of ${count(total)}`),
        button("Previous", () => this.turnTo(offset - limit), { kind: "small", off: offset === 0 }),
        button("Next", () => this.turnTo(end), { kind: "small", off: end >= total, name: "Next page" }),
      )
    );
  }
}
