// Labelled controls.

import { h, newId } from "../core/dom.js";
import { icon } from "./icons.js";

/** @typedef {[value: string, label: string][]} Choices */

/** @type {(values: string[], label?: (value: string) => string) => Choices} */
export const choicesOf = (values, label = String) => values.map((value) => [value, label(value)]);

/**
 * `control` may be a group, whose first input is then the one that is labelled.
 * @type {(label: Child, control: HTMLElement, help?: Child, aside?: Child) => HTMLElement}
 */
export function field(label, control, help, aside) {
  const input = control.matches("[role=group]") ? control : (control.querySelector("input, select") ?? control);
  const id = newId();
  input.id = id;
  input.setAttribute("aria-labelledby", `${id}-label`);
  if (help) input.setAttribute("aria-describedby", `${id}-help`);
  const caption = h("div.caption", h("label", { for: id, id: `${id}-label` }, label), aside);
  return h("div.field", caption, control, help && h("p.help", { id: `${id}-help` }, help));
}

/** @type {(value: string, changed: (text: string) => void, props?: Props) => HTMLInputElement} */
export function textInput(value, changed, props = {}) {
  const oninput = (/** @type {Event} */ event) => changed(/** @type {HTMLInputElement} */ (event.target).value);
  return h("input", { type: "text", autocomplete: "off", spellcheck: "false", ...props, value, oninput });
}

/** @type {(choices: Choices, value: string, changed: (value: string) => void, props?: Props) => HTMLSelectElement} */
export function select(choices, value, changed, props = {}) {
  const onchange = (/** @type {Event} */ event) => changed(/** @type {HTMLSelectElement} */ (event.target).value);
  const options = choices.map(([choice, label]) => h("option", { value: choice }, label));
  return h("select", { ...props, value, onchange }, options);
}

/** @type {(label: Child, checked: boolean, changed: (checked: boolean) => void, key?: string) => HTMLElement} */
export function checkbox(label, checked, changed, key) {
  const onchange = (/** @type {Event} */ event) => changed(/** @type {HTMLInputElement} */ (event.target).checked);
  return h("label.check", { "data-key": key }, h("input", { type: "checkbox", checked, onchange }), h("span", label));
}

/**
 * Radio buttons in one row.
 * @type {(label: string, choices: Choices, value: string, changed: (value: string) => void) => HTMLElement}
 */
export function segments(label, choices, value, changed) {
  const name = newId();
  const radios = choices.map(([choice, text]) =>
    h("label", h("input", { type: "radio", name, checked: choice === value, onchange: () => changed(choice) }), text),
  );
  return h("div.segments", { role: "radiogroup", "aria-label": label }, radios);
}

/**
 * Enter in it runs `work`, in place of sending the form around it.
 * @type {(work: () => void) => Props}
 */
export const onEnter = (work) => ({
  onkeydown: (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    work();
  },
});

/**
 * Tells `changed` once the typing pauses.
 * @type {(label: string, changed: (text: string) => void) => HTMLElement}
 */
export function searchBox(label, changed) {
  let timer = 0;
  const typed = (/** @type {string} */ text) => {
    clearTimeout(timer);
    timer = setTimeout(() => changed(text.trim()), 150);
  };
  const props = { type: "search", placeholder: label, "aria-label": label, ...onEnter(() => {}) };
  return h("div.search", icon("search"), textInput("", typed, props));
}

/** @type {(text: string, filter: string) => boolean} */
export const matches = (text, filter) => text.toLowerCase().includes(filter.toLowerCase());

/**
 * Offers an input the names that `load` gives, asked for whenever it gets the focus. They are a convenience, so
 * without them the user just types.
 * @type {(input: HTMLInputElement, load: () => Promise<string[]>) => HTMLElement}
 */
export function suggesting(input, load) {
  const list = h("datalist", { id: newId() });
  input.setAttribute("list", list.id);
  input.onfocus = async () => {
    const names = await load().catch(() => []);
    list.replaceChildren(...names.map((value) => h("option", { value })));
  };
  return h("div.grow", input, list);
}

/**
 * For an amount where 0 and nothing both mean `none`.
 * @type {(value: number | null, none: string, step?: string) => HTMLInputElement}
 */
export const numberInput = (value, none, step = "1") =>
  h("input", { type: "number", min: 0, step, placeholder: none, value: value || "" });
