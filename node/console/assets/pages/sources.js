// The saved data sources.

import { at, get, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment, optionText, UNKNOWN } from "../core/format.js";
import { live } from "../core/live.js";
import { loadCatalog } from "../forms/catalog.js";
import { editConnection, showTest } from "../forms/connection_dialog.js";
import { systemName } from "../forms/familiar.js";
import { button } from "../ui/buttons.js";
import { confirmThen, inform } from "../ui/dialogs.js";
import { empty, toast } from "../ui/notices.js";
import { table } from "../ui/table.js";
import { pageHeader } from "../ui/widgets.js";

const COLUMNS = ["Name|name", "Type", "Address|name", "User", "Changed|brief", "Actions|tools"];

/** @type {(options: Values) => string} */
const addressOf = ({ hostname, port, url, "bootstrap.servers": brokers }) =>
  optionText(brokers ?? url) || [hostname, port].map(optionText).filter(Boolean).join(":");

/** @type {(connection: Connection) => void} */
function test(connection) {
  const outcome = h("div", { role: "status" });
  inform(`Test ${connection.name}`, outcome);
  showTest(outcome, connection);
}

/** @type {Async<Page>} */
export async function sourcesPage(signal) {
  const catalog = await loadCatalog();
  /** @type {(given: Partial<Connection>) => void} */
  const edit = (given) => editConnection(catalog, given, view.refresh);
  /** @type {(name: string) => void} */
  const drop = (name) =>
    confirmThen(
      `Delete ${name}?`,
      h("p", "Jobs that were made with it have their own copy, and go on."),
      "Delete",
      async () => {
        await remove(at`/connections/${name}`);
        toast(`Deleted ${name}.`);
        await view.refresh();
      },
    );
  /** @type {(connection: Connection) => Row} */
  const row = (connection) => {
    const { name, kind, options, updated_at } = connection;
    const tools = h(
      "div.actions",
      button("Test", () => test(connection), { kind: "small", name: `Test ${name}` }),
      button("Edit", () => edit(connection), { kind: "small", name: `Edit ${name}` }),
      button("Delete", () => drop(name), { kind: "small.risky", name: `Delete ${name}` }),
    );
    const user = optionText(options.username) || UNKNOWN;
    return [
      name,
      h("span.strong", name),
      systemName(kind),
      addressOf(options) || UNKNOWN,
      user,
      moment(updated_at),
      tools,
    ];
  };
  /** @type {(saved: Connection[]) => Child} */
  const render = (saved) =>
    saved.length
      ? table("Data sources", COLUMNS, saved.map(row))
      : empty("database", "No data sources yet", "Save a server's address and login once, and pick it in any new job.");
  /** @type {Live} */
  const view = live(signal, 10, () => get("/connections"), render);
  const add = button("Add data source", () => edit({}), { kind: "primary", icon: "plus" });
  return [pageHeader("Data sources", "A new job copies the details of the ones that it uses.", add), view.element];
}
