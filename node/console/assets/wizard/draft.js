// A job that is being made or edited, and what the node can tell about it.

import { post } from "../core/api.js";

export class Draft {
  /** Whether to compare the target with the source once the delay is 0. */
  compare = false;
  paused = false;

  /**
   * @param {Catalog} catalog
   * @param {JobDocument} document
   * @param {number} version of the job that is edited, or 0 for a new one
   */
  constructor(catalog, document, version) {
    this.catalog = catalog;
    this.document = document;
    this.version = version;
  }

  /** @returns {string} */
  get name() {
    return this.document.env["job.name"] ?? "";
  }

  /** The sink whose tables can be listed. */
  get mysqlSink() {
    return this.document.sinks.find((sink) => this.declarationOf(sink).connection_kind === "mysql");
  }

  /** The database into which that sink puts every table, if there is just one. */
  get targetDatabase() {
    const database = this.mysqlSink?.options.database;
    return typeof database === "string" && !database.includes("${") ? database : undefined;
  }

  /** A `Route` without rules is kept for the editor's sake only. */
  get submission() {
    const transforms = this.document.transforms.filter(({ plugin, options }) => plugin !== "Route" || options.rules);
    return { document: { ...this.document, transforms } };
  }

  /** The first `Route`, which is made if there is none. */
  get route() {
    const { transforms } = this.document;
    if (!transforms.some(({ plugin }) => plugin === "Route")) transforms.unshift({ plugin: "Route", options: {} });
    return /** @type {Block} */ (transforms.find(({ plugin }) => plugin === "Route"));
  }

  /** @param {Block} block */
  declarationOf(block) {
    const { sources, transforms, sinks } = this.catalog;
    const peers = block === this.document.source ? sources : this.document.sinks.includes(block) ? sinks : transforms;
    return /** @type {Declaration} */ (peers.find(({ name }) => name === block.plugin));
  }

  /**
   * Asks the server of a block what it has.
   * @param {Block} block
   * @param {"databases" | "tables" | "columns" | "topics"} list
   * @param {{database?: string, table?: string, filter?: string, limit?: number}} [within]
   * @returns {Promise<Listing>}
   */
  browse(block, list, within) {
    const side = block === this.document.source ? "source" : "sink";
    return post("/drafts/objects", { block, side, job: this.version ? this.name : undefined, list, ...within });
  }

  /** @type {(...what: Parameters<Draft["browse"]>) => Promise<string[]>} */
  names = async (block, list, within) =>
    (await this.browse(block, list, { limit: 10_000, ...within })).items.map(({ name }) => name);
}

/** @type {(name: string) => [database: string, table: string]} */
export function splitName(name) {
  const dot = name.indexOf(".");
  return [name.slice(0, Math.max(dot, 0)), name.slice(dot + 1)];
}
