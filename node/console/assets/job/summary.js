// What the list and a job's page both say of a job.

import { h } from "../core/dom.js";
import { systemName } from "../forms/familiar.js";
import { icon } from "../ui/icons.js";

/** @type {(job: Job) => boolean} */
export const isActive = ({ state }) => ["starting", "copying", "running"].includes(state);

/** @type {(from: Child, to: Child) => HTMLElement} */
export const flow = (from, to) =>
  h("span.flow", h("span", from), icon("arrow"), h("span.unseen", " to "), h("span", to));

/** @type {(job: Job) => HTMLElement} */
export const flowOf = ({ source, sinks }) =>
  flow(systemName(source), [...new Set(sinks.map((sink) => systemName(sink.split(/[ :]/)[0])))].join(", "));
