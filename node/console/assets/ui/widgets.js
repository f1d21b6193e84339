// Small pieces that many pages share.

import { h, replace } from "../core/dom.js";
import { titled } from "../core/format.js";
import { button } from "./buttons.js";
import { toast } from "./notices.js";

const TONES = {
  good: ["running", "streaming", "ready", "equal", "done", "pass", "resolved"],
  info: ["starting", "copying", "finished"],
  warn: ["paused", "draining", "not_compared", "warn", "retrying"],
  bad: ["failed", "unreachable", "differs", "fail", "firing"],
};

/** @type {(state: string, label?: string) => HTMLElement} */
export function badge(state, label = titled(state)) {
  const [tone] = Object.entries(TONES).find(([, states]) => states.includes(state)) ?? [""];
  return h(`span.badge.${tone}`, label);
}

/** @type {(title: Child, subtitle: Child, ...actions: Child[]) => HTMLElement} */
export const pageHeader = (title, subtitle, ...actions) =>
  h("header.page-header", h("div.titles", h("h1", title), h("p.muted", subtitle)), h("div.actions", actions));

/** @type {(title: string, tools: Child, ...content: Child[]) => HTMLElement} */
export const card = (title, tools, ...content) =>
  h(
    "section.card",
    { "aria-label": title, "data-key": title },
    h("header", h("h2", title), tools && h("div.actions", tools)),
    content,
  );

/**
 * Pairs of a name and a value. One without a value is left out.
 * @type {(pairs: [string, Child][], kind?: string) => HTMLElement}
 */
export const facts = (pairs, kind = "facts") =>
  h(
    `dl.${kind}`,
    pairs.map(([name, value]) => value && h("div", { "data-key": name }, h("dt", name), h("dd", value))),
  );

/** @type {(label: string, done: number, total: number) => HTMLElement} */
export const progress = (label, done, total) =>
  h("progress", { "aria-label": label, max: 1, value: total > 0 ? Math.min(1, done / total) : 0 });

/** @type {(label: string, text: string) => HTMLElement} */
export const codeBlock = (label, text) => h("pre.code", { tabindex: 0, role: "group", "aria-label": label }, text);

/** @type {(text: string) => HTMLElement} */
export const copyButton = (text) =>
  button("Copy", () => navigator.clipboard.writeText(text).then(() => toast("Copied.")), { kind: "small" });

/**
 * A disclosure whose content is made when it is first opened. Not for patched regions.
 * @type {(summary: Child, content: () => Child, open?: boolean) => HTMLDetailsElement}
 */
export function fold(summary, content, open = false) {
  const body = h("div.stack", open && content());
  const ontoggle = () => body.hasChildNodes() || replace(body, content());
  return h("details.fold", { open, ontoggle }, h("summary", summary), body);
}

/**
 * Shows Markdown's code spans as such, and its links as their text. Only for the program's own help.
 * @type {(text: string) => Child}
 */
export const helpText = (text) =>
  text
    .replaceAll(/\[([^\]]+)\]\([^)]+\)/g, "$1")
    .split("`")
    .map((part, index) => (index % 2 ? h("code", part) : part));
