// Modal dialogs. The browser keeps the focus inside one, closes it on Escape, and puts the focus back.

import { h, newId } from "../core/dom.js";
import { button, form } from "./buttons.js";

/** @type {(title: string, content: (close: () => void) => Child, kind?: string) => void} */
export function openDialog(title, content, kind = "") {
  const id = newId();
  const dialog = h(`dialog.${kind}`, { "aria-labelledby": id, onclose: () => dialog.remove() });
  const body = content(() => dialog.close());
  dialog.append(h("div.stack", h("h2", { id }, title), body));
  document.body.append(dialog);
  dialog.showModal();
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/** @type {(title: string, content: Child, kind?: string) => void} */
export const inform = (title, content, kind) =>
  openDialog(title, (close) => [content, h("div.actions.footer", button("Close", close))], kind);

/**
 * Asks before `work`. The dialog stays if that fails, and says why.
 * @type {(title: string, content: Child, label: string, work: () => unknown, kind?: string, size?: string) => void}
 */
export function confirmThen(title, content, label, work, kind = "danger", size = "") {
  const question = (/** @type {() => void} */ close) => {
    const submit = async () => {
      await work();
      close();
    };
    const cancel = Object.assign(button("Cancel", close), { autofocus: true });
    return form(content, label, submit, { kind, beside: cancel });
  };
  openDialog(title, question, size);
}
