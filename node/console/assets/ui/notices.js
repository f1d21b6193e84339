// What the console says when it is loading, has nothing to show, has done something or has failed.

import { ApiError } from "../core/api.js";
import { h } from "../core/dom.js";
import { icon } from "./icons.js";

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);

/** @type {(tone: "good" | "info" | "warn" | "bad", title: Child, detail?: Child, ...actions: Child[]) => HTMLElement} */
export const notice = (tone, title, detail, ...actions) =>
  h(
    `div.notice.${tone}`,
    { role: tone === "bad" ? "alert" : null },
    icon(tone),
    h("div.words", h("p.strong", title), detail && h("p", detail)),
    actions.some(Boolean) && h("div.actions", actions),
  );

/** @type {(error: unknown, retry?: () => unknown) => HTMLElement} */
export const errorNotice = (error, retry) =>
  notice(
    "bad",
    error instanceof Error ? error.message : String(error),
    error instanceof ApiError && error.remedy,
    retry && h("button.button", { type: "button", onclick: retry }, "Try again"),
  );

/** @type {(picture: import("./icons.js").IconName, title: string, text: Child, ...actions: Child[]) => HTMLElement} */
export const empty = (picture, title, text, ...actions) =>
  h("div.empty", icon(picture), h("p.strong", title), h("p", text), actions.length > 0 && h("div.actions", actions));

/** @type {(text: string) => void} */
export function toast(text) {
  const element = h("p.toast", icon("good"), text);
  document.getElementById("toasts")?.replaceChildren(element);
  setTimeout(() => element.remove(), 5000);
}
