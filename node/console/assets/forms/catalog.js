// The node's declarations of options, and the variables that it lets jobs use.

import { get } from "../core/api.js";

/** @type {string[]} */
let allowed = [];

/** @type {() => Promise<Catalog>} */
export async function loadCatalog() {
  const catalog = await get("/options");
  allowed = catalog.allow.env;
  return catalog;
}

/** @type {(name: string) => boolean} */
const isVariable = (name) =>
  !/^(database|table|table_full)_name$/.test(name) &&
  allowed.some((each) => (each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : name === each));

/**
 * Reads `${NAME}` as a variable if the node allows that one. Any other stays text, as a placeholder must.
 * @type {(text: string) => OptionValue}
 */
export function withVariables(text) {
  const parts = text
    .split(/(\$\{\w+\})/)
    .map((part, index) => (index % 2 && isVariable(part.slice(2, -1)) ? { variable: part.slice(2, -1) } : part))
    .filter(Boolean);
  if (parts.every((part) => typeof part === "string")) return text;
  return parts.length === 1 ? parts[0] : { parts };
}
