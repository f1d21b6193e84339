// Two lists side by side: what a server has, and what has been chosen. Each shows a few rows of however many there are.

import { h, patch, replace } from "../core/dom.js";
import { count } from "../core/format.js";
import { live } from "../core/live.js";
import { button, removeButton } from "../ui/buttons.js";
import { checkbox, choicesOf, matches, onEnter, searchBox, select, textInput } from "../ui/inputs.js";
import { card } from "../ui/widgets.js";
import { splitName } from "./draft.js";

const MOST_SHOWN = 100;
const MOST_ADDED = 100_000;

/**
 * @typedef {object} Shelf Where objects are found.
 * @property {string} title
 * @property {() => Promise<string[]>} [databases] if the objects are tables
 * @property {(within: {database: string, filter: string, limit: number}) => Promise<Listing>} list
 */

/** @type {(shown: number, total: number) => string} */
const tally = (shown, total) =>
  shown < total ? `The first ${count(shown)} of ${count(total)}. Search for the rest.` : `${count(total)} in all`;

/** @type {(shelf: Shelf, chosen: Set<string>, changed: () => void, signal: AbortSignal) => {element: HTMLElement, redraw: () => void}} */
function available(shelf, chosen, changed, signal) {
  const within = { database: splitName([...chosen][0] ?? "")[0], filter: "", limit: MOST_SHOWN };
  const databases = h("div.grow", { hidden: !shelf.databases });
  /** @type {(change: object) => unknown} */
  const narrow = (change) => Object.assign(within, change) && view.refresh();
  const load = async (limit = MOST_SHOWN) => {
    if (shelf.databases && !databases.hasChildNodes()) {
      const names = await shelf.databases();
      if (!names.length) return { items: [], total: 0 };
      if (!names.includes(within.database)) within.database = names[0];
      const choose = (/** @type {string} */ database) => narrow({ database });
      replace(databases, select(choicesOf(names), within.database, choose, { "aria-label": "Database" }));
    }
    const prefix = shelf.databases ? `${within.database}.` : "";
    const { items, total } = await shelf.list({ ...within, limit });
    return { items: items.map((item) => ({ ...item, whole: prefix + item.name })), total };
  };
  const addAll = async () => {
    for (const { whole } of (await load(MOST_ADDED)).items) chosen.add(whole);
    changed();
  };
  /** @type {(item: Listed & {whole: string}) => HTMLElement} */
  const row = ({ name, whole }) => {
    const toggle = (/** @type {boolean} */ on) => {
      chosen[on ? "add" : "delete"](whole);
      changed();
    };
    return h("li", { "data-key": whole }, checkbox(name, chosen.has(whole), toggle));
  };
  const view = live(signal, 0, load, ({ items, total }) => [
    h(
      "div.row",
      h("span.grow.help", { role: "status" }, tally(items.length, total)),
      button(within.filter ? "Add all matches" : "Add all", addAll, { kind: "small", key: "all", off: !total }),
    ),
    h("div.pane", items.length ? h("ul", items.map(row)) : h("p.muted", "Nothing was found here.")),
  ]);
  const tools = h(
    "div.row",
    databases,
    searchBox("Search", (filter) => narrow({ filter })),
  );
  tools.lastElementChild?.classList.add("grow");
  return { element: card(shelf.title, null, tools, view.element), redraw: view.redraw };
}

/**
 * Edits `chosen`, and tells `changed`. Without a shelf, objects can only be named.
 * @type {(shelf: Shelf | null, chosen: Set<string>, example: string, changed: () => void, signal: AbortSignal) => HTMLElement}
 */
export function objectPicker(shelf, chosen, example, changed, signal) {
  let filter = "";
  const list = h("div.stack");
  const update = () => {
    changed();
    draw();
    left?.redraw();
  };
  /** @type {(names: string[]) => void} */
  const drop = (names) => {
    for (const name of names) chosen.delete(name);
    update();
  };
  const draw = () => {
    const found = [...chosen].filter((name) => matches(name, filter));
    const rows = found.slice(0, MOST_SHOWN).map((name) =>
      h(
        "li",
        { "data-key": name },
        h("span", name),
        removeButton(`Remove ${name}`, () => drop([name])),
      ),
    );
    const label = filter ? "Remove all matches" : "Remove all";
    patch(
      list,
      h(
        "div.row",
        h("span.grow.help", { role: "status" }, tally(rows.length, found.length)),
        button(label, () => drop(found), { kind: "small", key: "all", off: !found.length }),
      ),
      h("div.pane", rows.length ? h("ul", rows) : h("p.muted", filter ? "Nothing matches." : "Nothing is chosen yet.")),
    );
  };
  const addNamed = () => {
    if (named.value.trim()) chosen.add(named.value.trim());
    named.value = "";
    update();
  };
  const named = textInput("", () => {}, { placeholder: example, "aria-label": "Add by name", ...onEnter(addNamed) });
  const search = searchBox("Search chosen", (text) => {
    filter = text;
    draw();
  });
  const left = shelf && available(shelf, chosen, update, signal);
  draw();
  const right = card("Chosen", null, search, list, h("div.row", named, button("Add by name", addNamed)));
  return h("div.columns.even", left?.element, right);
}
