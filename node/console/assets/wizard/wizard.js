// Leads through the steps that make a job, or change one.

import { at, post, put, request } from "../core/api.js";
import { focusOn, h, replace } from "../core/dom.js";
import { loadCatalog } from "../forms/catalog.js";
import { button, form, linkButton } from "../ui/buttons.js";
import { empty, errorNotice, toast } from "../ui/notices.js";
import { pageHeader } from "../ui/widgets.js";
import { checkStep } from "./check_step.js";
import { Draft } from "./draft.js";
import { endpointsStep } from "./endpoints_step.js";
import { mappingStep } from "./mapping_step.js";
import { objectsStep } from "./objects_step.js";

const STEPS = [
  { title: "Source and target", make: endpointsStep },
  { title: "Objects", make: objectsStep },
  { title: "Mapping", make: mappingStep },
  { title: "Pre-check", make: checkStep },
];

/**
 * A new job's draft outlives a visit to another page, and a sign-in.
 * @type {Draft | undefined}
 */
let unfinished;

/** @type {(titles: string[], current: number) => HTMLElement} */
const stepList = (titles, current) =>
  h(
    "ol.steps",
    { "aria-label": "Steps" },
    titles.map((title, index) =>
      h(index < current ? "li.done" : "li", { "aria-current": index === current ? "step" : null }, title),
    ),
  );

/**
 * @param {Draft} draft
 * @param {typeof STEPS} steps
 * @param {{label: string, finish: () => Promise<Child>, cancel: () => void}} ending
 * @param {AbortSignal} leaving
 */
async function wizard(draft, steps, ending, leaving) {
  const element = h("div.stack.wizard");
  const titles = [...steps.map(({ title }) => title), ending.label];
  let shown = new AbortController();
  /** @type {(index: number, content: Child) => void} */
  const show = (index, content) => {
    const heading = h("h2.unseen", `Step ${index + 1} of ${titles.length}: ${titles[index]}`);
    replace(element, stepList(titles, index), heading, content);
    focusOn(heading);
    scrollTo(0, 0);
  };
  /** @type {(index: number) => Promise<void>} */
  const go = async (index) => {
    const next = new AbortController();
    const signal = AbortSignal.any([leaving, next.signal]);
    const { content, keep = () => {}, validate } = await steps[index].make(draft, signal);
    shown.abort();
    shown = next;
    leaving.addEventListener("abort", keep, { signal: next.signal });
    const isLast = index === steps.length - 1;
    const forward = async () => {
      keep();
      await validate?.();
      if (signal.aborted) return;
      if (isLast) show(steps.length, await ending.finish());
      else await go(index + 1);
    };
    const back = () => {
      keep();
      return go(index - 1);
    };
    const beside = [button("Cancel", ending.cancel, { kind: "quiet" }), index > 0 && button("Back", back)];
    show(index, form(content, isLast ? ending.label : "Next", forward, { beside }));
  };
  await go(0);
  return element;
}

/** @type {(draft: Draft) => Promise<Child>} */
async function launch(draft) {
  const { name, paused } = draft;
  await post("/jobs", { ...draft.submission, if_version: 0, paused });
  unfinished = undefined;
  const schedule = { at_zero_delay: true, every_seconds: 0 };
  const trouble =
    draft.compare && (await put(at`/jobs/${name}/comparison-schedule`, schedule).then(() => null, errorNotice));
  const text = paused ? `${name} waits until you resume it.` : `${name} has started.`;
  const details = linkButton("View details", at`#/jobs/${name}`, { kind: "primary" });
  return [trouble, empty("good", "Launched", text, linkButton("Back to list", "#/jobs"), details)];
}

/** @type {Async<Page>} */
export async function newJobPage(signal) {
  const source = { plugin: "MySQL-CDC", options: {} };
  const document = { env: {}, source, transforms: [], sinks: [{ plugin: "Jdbc", options: {} }] };
  unfinished ??= new Draft(await loadCatalog(), document, 0);
  const draft = unfinished;
  const cancel = () => {
    unfinished = undefined;
    location.hash = "#/jobs";
  };
  return [
    pageHeader(
      "Create job",
      "Nothing is written until you launch it.",
      linkButton("Paste a job file", "#/paste", { icon: "file" }),
    ),
    await wizard(draft, STEPS, { label: "Launch", finish: () => launch(draft), cancel }, signal),
  ];
}

/** @type {(title: string, steps: typeof STEPS, tab: string) => Page} */
const changePage = (title, steps, tab) => async (signal, name) => {
  const definition = request("GET", at`/jobs/${name}/definition`, { exact: true });
  const [catalog, { document, version }] = await Promise.all([loadCatalog(), definition]);
  const draft = new Draft(catalog, { ...document, env: { "job.name": name, ...document.env } }, version);
  const cancel = () => {
    location.hash = at`#/jobs/${name}/${tab}`;
  };
  const finish = async () => {
    const { outcome } = await post("/jobs", { ...draft.submission, if_version: version });
    toast(outcome === "unchanged" ? "Nothing has changed." : `Changed ${name}.`);
    cancel();
    return null;
  };
  return [
    pageHeader(title, [h("a", { href: at`#/jobs/${name}` }, name), " goes on as it is until you apply the change."]),
    await wizard(draft, steps, { label: "Apply", finish, cancel }, signal),
  ];
};

export const modifyObjectsPage = changePage("Modify objects", STEPS.slice(1), "objects");
export const editJobPage = changePage("Edit job", STEPS, "settings");
