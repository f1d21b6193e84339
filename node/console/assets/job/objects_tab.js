// The history of a job's objects and settings.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment, optionText } from "../core/format.js";
import { live } from "../core/live.js";
import { button } from "../ui/buttons.js";
import { inform } from "../ui/dialogs.js";
import { card, codeBlock } from "../ui/widgets.js";
import { flow } from "./summary.js";

const MOST_NAMED = 8;

/** @type {(verb: string, tone: string, names: string[]) => Child} */
function named(verb, tone, names) {
  const all = () => inform(`${verb} objects`, codeBlock("Objects", names.join("\n")));
  const more = names.length > MOST_NAMED && button("Show more", all, { kind: "small.quiet" });
  return names.length > 0 && h("p", h(`span.toned.${tone}`, verb), " ", names.slice(0, MOST_NAMED).join(", "), more);
}

/** @type {(value: OptionValue) => string} */
const shown = (value) => (value === null ? "unset" : optionText(value));

/** @type {(entry: HistoryEntry) => HTMLElement} */
const entryView = ({ version, changed_at, added, removed, changes }) =>
  h(
    "li",
    { "data-key": version },
    h(
      "p",
      h("span.strong", version === 1 ? "Created" : `Version ${version}`),
      h("span.muted", ` · ${moment(changed_at)}`),
    ),
    named("Added", "good", added),
    named("Removed", "bad", removed),
    changes.map(({ option, from, to }) =>
      h("p", h("code", option), " ", flow(h("span.clipped", shown(from)), h("span.clipped", shown(to)))),
    ),
  );

/** @type {Tab} */
export function objectsTab({ path, signal }) {
  const render = (/** @type {HistoryEntry[]} */ entries) => h("ol.timeline", entries.map(entryView));
  return card("History of changes", null, live(signal, 5, () => get(`${path}/history`), render).element);
}
