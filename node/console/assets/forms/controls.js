// A control for each type of option but blocks. Each tells `set` the new value, or undefined once it is unset.

import { h, replace } from "../core/dom.js";
import { optionText } from "../core/format.js";
import { button, removeButton } from "../ui/buttons.js";
import { choicesOf, onEnter, select, suggesting, textInput } from "../ui/inputs.js";
import { withVariables } from "./catalog.js";
import { choiceLabel, mapSides, optionLabel } from "./familiar.js";

/**
 * @typedef {(value: OptionValue) => void} Setter
 * @typedef {(option: Declared, value: OptionValue, set: Setter, suggest?: () => Promise<string[]>) => HTMLElement} Control
 */

/** @type {(option: Declared, text: string) => OptionValue} */
function typedValue({ type }, text) {
  if (text.trim() === "") return undefined;
  const isNumber = (type === "integer" || type === "number") && String(Number(text)) === text.trim();
  return isNumber ? Number(text) : withVariables(text.trim());
}

/** @type {Control} */
function textControl(option, value, set, suggest) {
  const props = { placeholder: option.default, required: option.required };
  const input = textInput(optionText(value), (text) => set(typedValue(option, text)), props);
  return suggest ? suggesting(input, suggest) : input;
}

/** @type {Control} */
function choiceControl(option, value, set) {
  const isBoolean = option.type === "boolean";
  const shown = optionText(value);
  const declared = isBoolean ? ["true", "false"] : (option.choices ?? []);
  const choices = [...new Set([...declared, shown])].filter(Boolean);
  const unset = option.default ? `${choiceLabel(option.name, String(option.default))} (default)` : "Default";
  return select(
    [["", option.required ? "Choose…" : unset], ...choicesOf(choices, (choice) => choiceLabel(option.name, choice))],
    shown,
    (choice) => set(choice === shown ? value : isBoolean && choice ? choice === "true" : choice || undefined),
    { required: option.required },
  );
}

/** @type {Control} */
function secretControl(option, value, set) {
  let stored = value?.secret === "kept" ? value : undefined;
  const dress = () => {
    // A variable's name is no secret.
    input.type = input.value.startsWith("${") ? "text" : "password";
    input.placeholder = stored ? "Stored; type to replace" : "";
    input.required = Boolean(option.required) && !stored;
  };
  const typed = (/** @type {string} */ text) => {
    const variable = /^\$\{(\w+)\}$/.exec(text)?.[1];
    set(variable ? { variable } : text || stored);
    dress();
  };
  const forget = () => {
    stored = undefined;
    typed(input.value);
    input.focus();
    forgetter?.remove();
  };
  const input = textInput(stored ? "" : optionText(value), typed, { autocomplete: "new-password" });
  const forgetter = stored && removeButton(`Remove the stored ${option.name}`, forget);
  dress();
  return h("div.row", input, forgetter);
}

/** @type {Control} */
function listControl(option, value, set, suggest) {
  /** @type {OptionValue[]} */
  const items = [value ?? []].flat();
  const chips = h("ul.chips");
  // What is typed counts before Enter makes it a chip.
  const tell = () => {
    const all = [...items, typedValue(option, input.value)].filter((item) => item !== undefined);
    set(all.length ? all : undefined);
  };
  /** @type {(change: () => unknown) => () => void} */
  const changing = (change) => () => {
    change();
    draw();
    tell();
    input.focus();
  };
  const draw = () => {
    const chip = (/** @type {string} */ text, /** @type {number} */ index) =>
      h(
        "li",
        text,
        removeButton(
          `Remove ${text}`,
          changing(() => items.splice(index, 1)),
        ),
      );
    replace(chips, items.map(optionText).map(chip));
    input.required = Boolean(option.required) && !items.length;
  };
  const add = changing(() => {
    if (input.value.trim()) items.push(typedValue(option, input.value));
    input.value = "";
  });
  const input = textInput("", tell, { placeholder: "Enter adds another", ...onEnter(add) });
  draw();
  return h("div.stack.tight", suggest ? suggesting(input, suggest) : input, chips);
}

/**
 * A condition may also be null, or a list in JSON.
 * @type {(option: Declared, text: string) => OptionValue}
 */
function mapValue({ type }, text) {
  const isJson = type === "conditions" && /^(null$|\[)/.test(text);
  try {
    return isJson ? JSON.parse(text) : withVariables(text);
  } catch {
    return text;
  }
}

/** @type {Control} */
function mapControl(option, value, set) {
  const label = optionLabel(option.name);
  const [left, right] = mapSides(option.name);
  /** @type {Set<{key: string, value: OptionValue}>} */
  const entries = new Set();
  const tell = () => {
    const named = [...entries].filter(({ key }) => key).map((entry) => [entry.key, entry.value]);
    set(named.length ? Object.fromEntries(named) : undefined);
  };
  /** @type {(key: string, first: OptionValue) => HTMLElement} */
  const row = (key, first) => {
    const entry = { key, value: first };
    entries.add(entry);
    /** @type {(side: string, text: string, read: (text: string) => object) => HTMLElement} */
    const cell = (side, text, read) =>
      textInput(text, (typed) => Object.assign(entry, read(typed)) && tell(), {
        class: "mono",
        placeholder: side,
        "aria-label": side,
      });
    const drop = () => {
      entries.delete(entry);
      element.remove();
      tell();
      adder.focus();
    };
    const element = h(
      "div.row",
      cell(left, key, (text) => ({ key: text.trim() })),
      cell(right, Array.isArray(first) ? JSON.stringify(first) : optionText(first), (text) => ({
        value: mapValue(option, text),
      })),
      removeButton(`Remove ${key || "this entry"}`, drop),
    );
    return element;
  };
  const rows = h(
    "div.stack.tight",
    Object.entries(value ?? {}).map(([key, first]) => row(key, first)),
  );
  const add = () => rows.appendChild(row("", "")).querySelector("input")?.focus();
  const adder = button("Add", add, { kind: "small", icon: "plus", name: `Add to ${label}` });
  return h("div.stack.tight", { role: "group" }, rows, h("div.actions", adder));
}

/** @type {Record<string, Control>} */
const CONTROLS = {
  boolean: choiceControl,
  choice: choiceControl,
  secret: secretControl,
  list: listControl,
  map: mapControl,
  conditions: mapControl,
};

/** @type {Control} */
export const controlFor = (option, ...rest) => (CONTROLS[option.type] ?? textControl)(option, ...rest);
