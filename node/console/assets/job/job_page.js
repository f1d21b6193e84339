// A job's page: its heading, what troubles it, and its tabs.

import { at, get } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { moment, timeOfDay } from "../core/format.js";
import { poll } from "../core/live.js";
import { linkButton } from "../ui/buttons.js";
import { errorNotice, notice } from "../ui/notices.js";
import { badge, pageHeader } from "../ui/widgets.js";
import { deleteButton, skipButton, terminateButton, toggleButton } from "./actions.js";
import { alertsTab } from "./alerts_tab.js";
import { comparisonsTab } from "./comparisons_tab.js";
import { lettersTab } from "./letters_tab.js";
import { logsTab } from "./logs_tab.js";
import { objectsTab } from "./objects_tab.js";
import { overviewTab } from "./overview_tab.js";
import { settingsTab } from "./settings_tab.js";
import { flowOf } from "./summary.js";
import { tablesTab } from "./tables_tab.js";

/** @type {Record<string, [title: string, Tab]>} */
const TABS = {
  overview: ["Overview", overviewTab],
  tables: ["Tables", tablesTab],
  logs: ["Logs", logsTab],
  "dead-letters": ["Dead letters", lettersTab],
  comparisons: ["Comparisons", comparisonsTab],
  objects: ["Objects", objectsTab],
  alerts: ["Alerts", alertsTab],
  settings: ["Settings", settingsTab],
};

/**
 * A job that works waits now and then. A notice for that would keep moving the page.
 * @type {(job: JobDetail) => boolean}
 */
const isAtWork = ({ state, lanes }) => ["running", "copying"].includes(state) && !lanes.some((lane) => lane.retrying);

/** @type {(job: JobDetail, refresh: () => Promise<void>) => Child} */
function trouble(job, refresh) {
  const { failure, retry_at, waiting } = job;
  if (!failure) return waiting && !isAtWork(job) && notice("info", "Waiting", waiting);
  const retry = retry_at && `\nIt is tried again at ${timeOfDay(retry_at)}.`;
  return notice("bad", failure.cause, [failure.remedy, retry || null], skipButton(job, refresh));
}

/** @type {(job: JobDetail, refresh: () => Promise<void>) => HTMLElement} */
const heading = (job, refresh) =>
  pageHeader(
    h("span.title", h("span", job.name), badge(job.state)),
    h(
      "span.line",
      { title: job.waiting },
      flowOf(job),
      job.node && ` · on node ${job.node}`,
      job.waiting && isAtWork(job) ? ` · waiting: ${job.waiting}` : ` · created ${moment(job.created_at)}`,
    ),
    toggleButton(job, refresh),
    job.state !== "terminated" && linkButton("Modify objects", at`#/jobs/${job.name}/modify`),
    terminateButton(job, refresh),
    deleteButton(job),
  );

/** @type {Async<Page>} */
export async function jobPage(signal, name, chosen) {
  const path = at`/jobs/${name}`;
  /** @type {JobDetail} */
  let job = await get(path);
  /** @type {unknown} */
  let error;
  /** @type {(() => void)[]} */
  const painters = [];
  /** @type {JobView["follow"]} */
  const follow = (render) => {
    const region = h("div.stack");
    painters.push(() => patch(region, render(job)));
    patch(region, render(job));
    return region;
  };
  const refresh = poll(signal, 1, async () => {
    try {
      job = await get(path);
      error = undefined;
    } catch (caught) {
      error = caught;
    }
    for (const paint of painters) paint();
  });
  const current = Object.hasOwn(TABS, chosen) ? chosen : "overview";
  const links = Object.entries(TABS).map(([tab, [title]]) =>
    h("a", { href: `#${path}/${tab}`, "aria-current": tab === current ? "page" : null }, title),
  );
  return [
    follow((now) => [heading(now, refresh), error ? errorNotice(error) : trouble(now, refresh)]),
    h("nav.tabs", { "aria-label": "Job" }, links),
    await TABS[current][1]({ path, signal, job, follow, refresh }),
  ];
}
