// The step that chooses what to replicate: a source's own tables, or for topics the tables that their records fill.

import { h, replace } from "../core/dom.js";
import { optionText } from "../core/format.js";
import { optionForm } from "../forms/option_form.js";
import { choicesOf, segments } from "../ui/inputs.js";
import { notice } from "../ui/notices.js";
import { splitName } from "./draft.js";
import { objectPicker } from "./object_picker.js";

/**
 * @typedef {import("./draft.js").Draft} Draft
 * @typedef {import("./object_picker.js").Shelf} Shelf
 * @typedef {{label: string, options: Values, content: () => Child, isEmpty?: () => boolean}} Way
 */

const SELECTION = ["table-names", "tables", "table-pattern", "database-names", "database-pattern"];

/**
 * Those of the source's options that this step sets.
 * @type {(draft: Draft) => string[]}
 */
export const selectionOptions = (draft) =>
  SELECTION.filter((name) => draft.declarationOf(draft.document.source).options.some((each) => each.name === name));

/** @type {(draft: Draft, block: Block, title: string, database?: string) => Shelf} */
const tablesOf = (draft, block, title, database) => ({
  title,
  databases: async () => (database ? [database] : draft.names(block, "databases")),
  list: (within) => draft.browse(block, "tables", within),
});

/**
 * Each way to choose has its own values, so that trying another loses nothing.
 * @type {(draft: Draft, signal: AbortSignal) => [ways: Record<string, Way>, current: string]}
 */
function sourceWays(draft, signal) {
  const { source } = draft.document;
  const names = selectionOptions(draft);
  const set = names.filter((name) => name in source.options);
  const [tablesOption] = names;
  /** @type {(label: string, option: string, shelf: Shelf, example: string) => Way} */
  const picking = (label, option, shelf, example) => {
    const options = { [option]: [source.options[option] ?? []].flat() };
    const chosen = new Set(options[option].map(optionText));
    const changed = () => (options[option] = [...chosen]);
    const content = () => objectPicker(shelf, chosen, example, changed, signal);
    return { label, options, content, isEmpty: () => !chosen.size };
  };
  const tables = tablesOf(draft, source, "In the source", source.options.keyspace);
  /** @type {Record<string, Way>} */
  const ways = { [tablesOption]: picking("Chosen tables", tablesOption, tables, "database.table") };
  if (names.includes("database-names")) {
    /** @type {Shelf} */
    const databases = {
      title: "In the source",
      list: ({ filter, limit }) => draft.browse(source, "databases", { filter, limit }),
    };
    ways["database-names"] = picking("Whole databases", "database-names", databases, "database");
  }
  if (names.includes("table-pattern")) {
    const every = notice("info", "Every table is replicated, and so is any that is created later.");
    ways.all = { label: "All objects", options: { "table-pattern": ".*" }, content: () => every };
  }
  const options = Object.fromEntries(set.map((name) => [name, source.options[name]]));
  const declared = draft.declarationOf(source).options.filter(({ name }) => names.includes(name));
  const content = () =>
    h(
      "div.card",
      optionForm(
        declared,
        options,
        names.filter((name) => name.endsWith("-pattern")),
      ),
    );
  ways.pattern = { label: "By pattern", options, content };
  if (set.length !== 1) return [ways, set.length || draft.version ? "pattern" : tablesOption];
  const isPlainList = [options[set[0]]].flat().every((item) => typeof item === "string");
  if (options["table-pattern"] === ".*") return [ways, "all"];
  return [ways, set[0] in ways && isPlainList ? set[0] : "pattern"];
}

/** @type {(rule: Values) => string} */
export function ruleSource({ from, when = {} }) {
  const named = [when["$.database"], when["$.table"]].filter(Boolean).map(optionText).join(".");
  return optionText(from) || named || (Object.keys(when).length ? "Matching records" : "");
}

/** @type {(draft: Draft, signal: AbortSignal) => [ways: Record<string, Way>, current: string]} */
function topicWays(draft, signal) {
  const { rules = [], unmatched } = draft.route.options;
  const { mysqlSink: sink, targetDatabase: fixed } = draft;
  const rulesOf = Map.groupBy(/** @type {Values[]} */ (rules), (rule) => optionText(rule.table) || ruleSource(rule));
  const isAll = !rules.length || unmatched === "keep";
  const chosen = new Set(rulesOf.keys());
  const options = { rules, unmatched: isAll ? "ignore" : unmatched };
  const changed = () => {
    const added = [...chosen].filter((name) => !rulesOf.has(name));
    for (const name of added) {
      const [database, table] = splitName(name);
      // A target that has one database for all says nothing of which the records name.
      const when = { ...(database && !fixed && { "$.database": database }), "$.table": table };
      rulesOf.set(name, [{ when, table: name }]);
    }
    // The first rule that matches counts, so those that stay keep their order.
    const wanted = new Set([...chosen].flatMap((name) => rulesOf.get(name) ?? []));
    options.rules = [...new Set([...options.rules, ...wanted])].filter((rule) => wanted.has(rule));
  };
  const shelf = sink ? tablesOf(draft, sink, "In the target", fixed) : null;
  const picker = () => [
    h("p.muted", "Choose the tables to fill. The next step says which records go to each; others are left out."),
    objectPicker(shelf, chosen, "database.table", changed, signal),
  ];
  const every = notice("info", "Every record is replicated, to the table that it names or that a rule gives it.");
  const all = rules.length ? { rules, unmatched: "keep" } : {};
  const ways = {
    all: { label: "All objects", options: all, content: () => every },
    chosen: { label: "Chosen tables", options, content: picker, isEmpty: () => !chosen.size },
  };
  return [ways, isAll ? "all" : "chosen"];
}

/** @type {(draft: Draft, signal: AbortSignal) => Promise<Step>} */
export async function objectsStep(draft, signal) {
  const ofSource = selectionOptions(draft).length > 0;
  let [ways, current] = ofSource ? sourceWays(draft, signal) : topicWays(draft, signal);
  const body = h("div.stack", ways[current].content());
  const choose = (/** @type {string} */ way) => {
    current = way;
    replace(body, ways[way].content());
  };
  const keep = () => {
    const { options } = ofSource ? draft.document.source : draft.route;
    for (const name of ofSource ? SELECTION : ["rules", "unmatched"]) delete options[name];
    if (!ways[current].isEmpty?.()) Object.assign(options, ways[current].options);
  };
  const validate = () => {
    if (ways[current].isEmpty?.()) throw new Error("Choose at least one object.");
  };
  const choices = choicesOf(Object.keys(ways), (way) => ways[way].label);
  return { content: [segments("Replicate", choices, current, choose), body], keep, validate };
}
