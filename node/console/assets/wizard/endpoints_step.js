// The first step: the job's name, its source and its targets.

import { get } from "../core/api.js";
import { h, replace } from "../core/dom.js";
import { editConnection } from "../forms/connection_dialog.js";
import { systemName, usualOptions } from "../forms/familiar.js";
import { optionForm } from "../forms/option_form.js";
import { button } from "../ui/buttons.js";
import { choicesOf, field, select, textInput } from "../ui/inputs.js";
import { card, fold } from "../ui/widgets.js";
import { selectionOptions } from "./objects_step.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** @type {(draft: Draft, block: Block) => Declared[]} */
function loginOptions(draft, block) {
  const kind = draft.declarationOf(block).connection_kind;
  return kind ? draft.catalog.connections[kind].options : [];
}

/** @type {(draft: Draft, block: Block) => HTMLElement} */
function optionsOf(draft, block) {
  const { name, options, connection_kind: kind } = draft.declarationOf(block);
  const login = loginOptions(draft, block);
  const elsewhere = [
    ...(block.connection ? login.map((option) => option.name) : []),
    ...(block === draft.document.source ? selectionOptions(draft) : []),
  ];
  const offered = options.filter((option) => !elsewhere.includes(option.name));
  const usual = [...(kind ? usualOptions(kind, login) : []), ...usualOptions(name, offered)];
  const suggest = { topic: () => draft.names(block, "topics"), database: () => draft.names(block, "databases") };
  return optionForm(offered, block.options, usual, { suggest: kind ? suggest : {} });
}

/** @type {(draft: Draft, block: Block, peers: Declaration[], saved: Connection[]) => HTMLElement} */
function blockEditor(draft, block, peers, saved) {
  const picker = h("div");
  const body = h("div");
  /** @type {(name: string | undefined) => void} */
  const connect = (name) => {
    block.connection = name || undefined;
    for (const option of name ? loginOptions(draft, block) : []) delete block.options[option.name];
    replace(body, optionsOf(draft, block));
  };
  const ofKind = () => saved.filter(({ kind }) => kind === draft.declarationOf(block).connection_kind);
  const added = async (/** @type {string} */ name) => {
    saved.splice(0, saved.length, ...(await get("/connections")));
    connect(name);
    drawPicker();
  };
  const drawPicker = () => {
    const kind = draft.declarationOf(block).connection_kind;
    if (!kind) return replace(picker);
    const choices = choicesOf(["", ...ofKind().map(({ name }) => name)], (name) => name || "None");
    const chooser = select(choices, block.connection ?? "", connect);
    // Another block's dialog may have saved one since.
    chooser.onfocus = () => {
      const listed = [...chooser.options].map(({ value }) => value);
      const unlisted = ofKind().filter(({ name }) => !listed.includes(name));
      chooser.append(...unlisted.map(({ name }) => h("option", { value: name }, name)));
    };
    const add = () => editConnection(draft.catalog, { kind }, added);
    replace(picker, field("Data source", h("div.row", chooser, button("New", add, { name: "New data source" }))));
  };
  const switchPlugin = (/** @type {string} */ plugin) => {
    Object.assign(block, { plugin, options: {} });
    connect(undefined);
    drawPicker();
  };
  connect(block.connection);
  drawPicker();
  const type = select(
    choicesOf(
      peers.map(({ name }) => name),
      systemName,
    ),
    block.plugin,
    switchPlugin,
  );
  return h("div.stack", h("div.fields", field("Type", type), picker), body);
}

/** @type {(draft: Draft, saved: Connection[]) => HTMLElement} */
function targetsEditor(draft, saved) {
  const { sinks } = draft.document;
  const list = h("div.stack");
  const draw = () => {
    const cards = sinks.map((sink, index) => {
      const drop = () => sinks.splice(index, 1) && draw();
      const tools = sinks.length > 1 && button("Remove", drop, { kind: "small.risky" });
      return card(
        index ? `Target ${index + 1}` : "Target",
        tools,
        blockEditor(draft, sink, draft.catalog.sinks, saved),
      );
    });
    replace(list, cards);
  };
  const add = () => {
    sinks.push({ plugin: "Jdbc", options: {} });
    draw();
    list.lastElementChild?.querySelector("select")?.focus();
  };
  draw();
  return h("div.stack", list, h("div.actions", button("Add another target", add, { kind: "quiet", icon: "plus" })));
}

/** @type {(draft: Draft) => Promise<Step>} */
export async function endpointsStep(draft) {
  const { catalog, document } = draft;
  /** @type {[Connection[], Job[]]} */
  const [saved, jobs] = await Promise.all([get("/connections"), draft.version ? [] : get("/jobs")]);
  const named = (/** @type {string} */ text) => {
    document.env["job.name"] = text.trim();
    name.setCustomValidity(jobs.some((job) => job.name === draft.name) ? "Another job has this name." : "");
  };
  const name = textInput(draft.name, named, { required: true, maxlength: 64, readonly: draft.version > 0 });
  const settings = catalog.env.options.filter((option) => option.name !== "job.name");
  return {
    content: [
      h(
        "div.card",
        h("div.fields", field("Name", name, "The job's position is kept under this name, so it cannot change later.")),
        fold("Job settings", () => optionForm(settings, document.env, usualOptions("env", settings))),
      ),
      h(
        "div.columns",
        card("Source", null, blockEditor(draft, document.source, catalog.sources, saved)),
        targetsEditor(draft, saved),
      ),
    ],
  };
}
