// Adds or edits a saved data source.

import { at, get, post, put } from "../core/api.js";
import { h, replace } from "../core/dom.js";
import { button, form } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { choicesOf, field, select, textInput } from "../ui/inputs.js";
import { errorNotice, loading, notice, toast } from "../ui/notices.js";
import { systemName, usualOptions } from "./familiar.js";
import { optionForm } from "./option_form.js";

/**
 * Tries to connect, and shows in `region` how it went.
 * @type {(region: HTMLElement, connection: Partial<Connection>) => Promise<void>}
 */
export async function showTest(region, { name, kind, options }) {
  replace(region, loading("Connecting…"));
  try {
    const { ok, detail, remedy } = await post("/connections/test", { name, kind, options });
    replace(region, ok ? notice("good", "Connected", detail) : notice("bad", detail, remedy));
  } catch (error) {
    replace(region, errorNotice(error));
  }
}

/**
 * `given` is a saved data source to edit, the kind of a new one, or empty.
 * @type {(catalog: Catalog, given: Partial<Connection>, saved: (name: string) => unknown) => void}
 */
export function editConnection(catalog, given, saved) {
  const kinds = given.kind ? [given.kind] : Object.keys(catalog.connections);
  let { name = "", kind = kinds[0], options = {} } = structuredClone(given);
  const fields = h("div");
  const outcome = h("div.stack", { role: "status" });
  const draw = () => {
    const declared = catalog.connections[kind].options;
    replace(fields, optionForm(declared, options, usualOptions(kind, declared)));
    replace(outcome);
  };
  const switchKind = (/** @type {string} */ chosen) => {
    kind = chosen;
    options = {};
    draw();
  };
  const test = async () => {
    await showTest(outcome, { name: given.name, kind, options });
    outcome.scrollIntoView({ block: "nearest" });
  };
  draw();
  openDialog(
    given.name ? `Edit ${given.name}` : "Add data source",
    (close) => {
      const save = async () => {
        /** @type {Connection[]} */
        const others = given.name ? [] : await get("/connections");
        if (others.some((other) => other.name === name)) throw new Error(`There is a data source ${name} already.`);
        await put(at`/connections/${name}`, { kind, options });
        close();
        toast(`Saved ${name}.`);
        await saved(name);
      };
      const nameInput = textInput(name, (text) => (name = text.trim()), { required: true, maxlength: 64 });
      const kindInput = select(choicesOf(kinds, systemName), kind, switchKind);
      const identity = !given.name && h("div.fields", field("Name", nameInput), field("Type", kindInput));
      return form([identity, fields, outcome], "Save", save, {
        beside: [button("Cancel", close), button("Test", test)],
      });
    },
    "wide",
  );
}
