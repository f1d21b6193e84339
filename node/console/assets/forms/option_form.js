// Makes a form from options' declarations. It edits the object of values that it is given.

import { h, replace } from "../core/dom.js";
import { count, optionText } from "../core/format.js";
import { button } from "../ui/buttons.js";
import { field, matches, searchBox } from "../ui/inputs.js";
import { Pager } from "../ui/table.js";
import { fold, helpText } from "../ui/widgets.js";
import { controlFor } from "./controls.js";
import { calledFor, isBrief, optionLabel, usualOptions } from "./familiar.js";

/**
 * @typedef {object} Helpers
 * @property {Record<string, () => Promise<string[]>>} [suggest] names to offer, by option
 * @property {(block: Values) => Child} [summary] sums up a nested block
 * @property {(block: Values, redraw: () => void) => Child} [tools] more buttons for a nested block
 * @property {string} [noun] what a nested block is called
 */

/** @type {(option: Declared, values: Values, helpers: Helpers) => HTMLElement} */
function blocksControl(option, values, helpers) {
  const { noun = "entry", summary = (block) => Object.values(block).map(optionText).join(" · ") } = helpers;
  /** @type {Values[]} */
  const blocks = values[option.name] ?? [];
  const list = h("div.stack.tight");
  const pager = new Pager(20, () => draw());
  /** @type {(shown?: Values) => void} */
  const draw = (shown) => {
    if (blocks.length) values[option.name] = blocks;
    else delete values[option.name];
    if (shown) pager.offset = blocks.indexOf(shown) - (blocks.indexOf(shown) % pager.limit);
    const items = pager.slice(blocks).map((block) => item(block, block === shown || blocks.length === 1));
    replace(list, items, pager.controls(blocks.length));
    if (shown) items[blocks.indexOf(shown) - pager.offset].querySelector("summary")?.focus();
  };
  /** @type {(block: Values, open: boolean) => HTMLElement} */
  const item = (block, open) => {
    const index = blocks.indexOf(block);
    const title = h("span", summary(block) || `New ${noun}`);
    const raise = () => blocks.splice(index - 1, 2, block, blocks[index - 1]) && draw(block);
    const content = () => [
      optionForm(option.members ?? [], block, usualOptions(option.name, option.members ?? []), helpers),
      h(
        "div.actions.footer",
        helpers.tools?.(block, () => draw(block)),
        index > 0 && button("Move up", raise, { kind: "small" }),
        button(`Remove ${noun}`, () => blocks.splice(index, 1) && draw(), { kind: "small.risky" }),
      ),
    ];
    const element = fold(title, content, open);
    element.classList.add("block");
    element.oninput = () => replace(title, summary(block) || `New ${noun}`);
    return element;
  };
  draw();
  const add = () => draw(blocks[blocks.push({}) - 1]);
  const adder = button(`Add ${noun}`, add, { kind: "small", icon: "plus" });
  return h("div.stack.tight", { role: "group" }, list, h("div.actions", adder));
}

/** @type {(option: Declared, values: Values, helpers?: Helpers, changed?: () => void) => HTMLElement} */
function optionField(option, values, helpers = {}, changed = () => {}) {
  const { name, type } = option;
  /** @type {(value: OptionValue) => void} */
  const set = (value) => {
    if (value === undefined) delete values[name];
    else values[name] = value;
    changed();
  };
  const control =
    type === "blocks"
      ? blocksControl(option, values, helpers)
      : controlFor(option, values[name], set, helpers.suggest?.[name]);
  const label = optionLabel(name);
  const element = field(
    label,
    control,
    helpText(option.help),
    label.toLowerCase() !== name && label !== name && h("code", name),
  );
  element.classList.toggle("wide", !isBrief(option));
  return element;
}

/** @type {(fields: Map<Declared, HTMLElement>) => HTMLElement} */
const optionFinder = (fields) =>
  searchBox("Find an option", (text) => {
    for (const [{ name, help }, element] of fields) element.hidden = !matches(`${name} ${help}`, text);
  });

/**
 * The `usual` options come first, with those that are set or that a choice calls for. The rest are folded away.
 * @type {(options: Declared[], values: Values, usual: string[], helpers?: Helpers) => HTMLElement}
 */
export function optionForm(options, values, usual, helpers) {
  /** @type {Map<Declared, HTMLElement>} */
  const fields = new Map();
  /** @type {(option: Declared) => HTMLElement} */
  const fieldOf = (option) => {
    const element = fields.get(option) ?? optionField(option, values, helpers, bringOut);
    fields.set(option, element);
    return element;
  };
  /** @type {Set<Declared>} */
  const outside = new Set();
  const front = h("div.fields");
  /** @type {(names: string[]) => void} */
  const show = (names) => {
    for (const option of names.flatMap((name) => options.filter((each) => each.name === name))) {
      if (!outside.has(option)) front.append(fieldOf(option));
      outside.add(option);
    }
  };
  const bringOut = () => show(calledFor(values));
  show([...usual, ...calledFor(values), ...Object.keys(values)]);
  const folded = () => options.filter((option) => !outside.has(option));
  const more = () => {
    const rest = new Map(folded().map((option) => [option, fieldOf(option)]));
    return [rest.size > 8 && optionFinder(rest), h("div.fields", [...rest.values()])];
  };
  return h("div.stack", front, folded().length > 0 && fold(`More options (${count(folded().length)})`, more));
}
