// A job's log. It follows new lines, unless the reader has scrolled up.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment, timeOfDay } from "../core/format.js";
import { live } from "../core/live.js";
import { matches, searchBox, segments } from "../ui/inputs.js";
import { empty } from "../ui/notices.js";

const MOST_LINES = 1000;

/** @type {(level: string) => string} */
const toneOf = (level) => (level === "error" ? "bad" : level.startsWith("warn") ? "warn" : "");

/** @type {(line: LogLine) => HTMLElement} */
const lineView = ({ sequence, at, level, message, node }) =>
  h(
    `p.${toneOf(level)}`,
    { "data-key": `${node} ${sequence}` },
    h("span.muted", { title: `${moment(at)}, on node ${node}` }, timeOfDay(at)),
    h("span.level", level),
    h("span", message),
  );

/** @type {Tab} */
export function logsTab({ path, signal }) {
  const chosen = { text: "", levels: "all" };
  /** @type {(lines: LogLine[]) => Child} */
  const render = (lines) => {
    const found = lines.filter(
      ({ level, message }) => (chosen.levels === "all" || toneOf(level)) && matches(message, chosen.text),
    );
    if (!found.length)
      return empty(
        "file",
        lines.length ? "No line matches" : "Nothing is logged yet",
        "New lines appear as they come.",
      );
    const box = view.element.querySelector(".log");
    const isAtEnd = !box || box.scrollHeight - box.scrollTop - box.clientHeight < 8;
    if (isAtEnd) queueMicrotask(() => view.element.querySelector(".log")?.scrollTo(0, Number.MAX_SAFE_INTEGER));
    return h(
      "div.log.mono",
      { role: "log", "aria-label": "Log", "aria-live": "off", tabindex: 0 },
      found.map(lineView),
    );
  };
  /** @type {Live} */
  const view = live(signal, 2, () => get(`${path}/logs?limit=${MOST_LINES}`), render);
  /** @type {(change: object) => void} */
  const narrow = (change) => Object.assign(chosen, change) && view.redraw();
  const levels = segments(
    "Levels",
    [
      ["all", "All"],
      ["bad", "Warnings and errors"],
    ],
    chosen.levels,
    (value) => narrow({ levels: value }),
  );
  return [
    h(
      "div.page-header",
      levels,
      searchBox("Search the log", (text) => narrow({ text })),
    ),
    view.element,
  ];
}
