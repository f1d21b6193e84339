// Buttons and forms whose work takes time and may fail.

import { h, replace } from "../core/dom.js";
import { icon } from "./icons.js";
import { errorNotice } from "./notices.js";

/** @typedef {{kind?: string, icon?: import("./icons.js").IconName, key?: string, name?: string}} Look */

/**
 * A busy control is not disabled, since that would take the focus from it.
 * @type {(control: Element, work: () => unknown, fail: (error: unknown) => void) => Promise<void>}
 */
async function whileBusy(control, work, fail) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    fail(error);
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * A failure raises the event "failed" on the window. `name` is for screen readers, where the label says too little.
 * @type {(label: string, work: () => unknown, look?: Look & {off?: boolean}) => HTMLButtonElement}
 */
export function button(label, work, { kind = "", icon: picture, key, name, off } = {}) {
  /** @type {(error: unknown) => unknown} */
  const fail = (error) => dispatchEvent(new CustomEvent("failed", { detail: error }));
  /** @type {(event: Event) => unknown} */
  const onclick = (event) => off || whileBusy(/** @type {Element} */ (event.currentTarget), work, fail);
  return h(
    `button.button.${kind}`,
    { type: "button", "data-key": key ?? label, "aria-label": name, "aria-disabled": off, onclick },
    picture && icon(picture),
    label,
  );
}

/** @type {(name: string, work: () => unknown) => HTMLButtonElement} */
export const removeButton = (name, work) => button("", work, { kind: "quiet.square", icon: "close", name });

/** @type {(label: string, href: string, look?: Look) => HTMLAnchorElement} */
export const linkButton = (label, href, { kind = "", icon: picture } = {}) =>
  h(`a.button.${kind}`, { href, "data-key": label }, picture && icon(picture), label);

/**
 * A form that shows why `submit` failed, above its buttons.
 * @type {(fields: Child, label: string, submit: () => unknown, more?: {kind?: string, beside?: Child}) => HTMLFormElement}
 */
export function form(fields, label, submit, { kind = "primary", beside } = {}) {
  const problem = h("div.problem");
  const submitter = h(`button.button.${kind}`, label);
  /** @type {(error: unknown) => void} */
  const fail = (error) => {
    replace(problem, errorNotice(error));
    problem.scrollIntoView({ block: "center" });
  };
  /** @type {(event: Event) => void} */
  const onsubmit = (event) => {
    event.preventDefault();
    replace(problem);
    whileBusy(submitter, submit, fail);
  };
  const element = h("form.stack", { onsubmit }, fields, problem, h("div.actions.footer", beside, submitter));
  // The browser can point at a wrong field only if that is in view.
  const unfold = (/** @type {Event} */ { target }) => {
    for (const fold of element.querySelectorAll("details")) fold.open ||= fold.contains(/** @type {Node} */ (target));
  };
  // Whatever is pressed next may make the problem untrue.
  element.onclick = ({ target }) => /** @type {Element} */ (target).closest("button") && replace(problem);
  element.addEventListener("invalid", unfold, true);
  return element;
}
