// The frame around the pages, and which page an address stands for.

import { focusOn, h, replace } from "./core/dom.js";
import { signOut } from "./core/session.js";
import { jobPage } from "./job/job_page.js";
import { alertsPage } from "./pages/alerts.js";
import { jobsPage } from "./pages/jobs.js";
import { nodesPage } from "./pages/nodes.js";
import { pastePage } from "./pages/paste.js";
import { brand } from "./pages/sign_in.js";
import { sourcesPage } from "./pages/sources.js";
import { button, linkButton } from "./ui/buttons.js";
import { icon } from "./ui/icons.js";
import { empty, errorNotice, loading } from "./ui/notices.js";
import { editJobPage, modifyObjectsPage, newJobPage } from "./wizard/wizard.js";

/** @type {[label: string, path: string, icon: import("./ui/icons.js").IconName][]} */
const SECTIONS = [
  ["Jobs", "jobs", "jobs"],
  ["Data sources", "sources", "database"],
  ["Alerts", "alerts", "bell"],
  ["Nodes", "nodes", "nodes"],
];

/** @type {Page} */
const missingPage = () => [
  h("h1", "Not found"),
  empty("search", "There is no such page", "Check the address.", linkButton("Back to list", "#/jobs")),
];

/** @type {[RegExp, Page][]} */
const ROUTES = [
  [/^(?:jobs)?$/, jobsPage],
  [/^new$/, newJobPage],
  [/^paste$/, pastePage],
  [/^jobs\/([^/]+)\/modify$/, modifyObjectsPage],
  [/^jobs\/([^/]+)\/edit$/, editJobPage],
  [/^jobs\/([^/]+)\/file$/, pastePage],
  [/^jobs\/([^/]+)(?:\/([^/]+))?$/, jobPage],
  [/^sources$/, sourcesPage],
  [/^alerts$/, alertsPage],
  [/^nodes$/, nodesPage],
];

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("millrace theme", dataset.theme);
}

/** @type {(path: string, signal: AbortSignal, retry: () => void) => Promise<Child>} */
async function contentOf(path, signal, retry) {
  const [pattern, page] = ROUTES.find(([each]) => each.test(path)) ?? [/^/, missingPage];
  try {
    const names = (pattern.exec(path) ?? []).slice(1).map((name = "") => decodeURIComponent(name));
    return await page(signal, ...names);
  } catch (error) {
    const back = h("p", h("a", { href: "#/jobs" }, "Back to list"));
    return [h("h1", "This page cannot be shown"), errorNotice(error, retry), back];
  }
}

/** @type {(session: Session, ended: AbortSignal) => HTMLElement} */
export function shell(session, ended) {
  const main = h("main.stack");
  const links = SECTIONS.map(([label, path, picture]) => h("a", { href: `#/${path}` }, icon(picture), label));
  let visit = new AbortController();
  const navigate = async () => {
    visit.abort();
    visit = new AbortController();
    const signal = AbortSignal.any([ended, visit.signal]);
    const path = location.hash.replace(/^#\/?/, "");
    const section = links.find((link) => link.hash === `#/${path}`) ?? links[0];
    for (const link of links) link.ariaCurrent = link === section ? "page" : null;
    const fromTabs = document.activeElement?.closest(".tabs");
    // The last page stays for a moment, so that a quick change does not flicker.
    const slow = setTimeout(() => signal.aborted || replace(main, loading()), 300);
    const content = await contentOf(path, signal, navigate);
    clearTimeout(slow);
    if (signal.aborted) return;
    replace(main, content);
    const heading = main.querySelector("h1");
    document.title = `${heading?.innerText.split("\n")[0]} · Millrace`;
    focusOn(/** @type {HTMLElement} */ ((fromTabs && main.querySelector(".tabs [aria-current]")) || heading || main));
    if (!fromTabs) scrollTo(0, 0);
  };
  addEventListener("hashchange", navigate, { signal: ended });
  navigate();
  const sidebar = h(
    "header.sidebar",
    button("Skip to content", () => focusOn(main), { kind: "skip" }),
    brand(),
    h("nav", { "aria-label": "Sections" }, links),
    button("Switch theme", switchTheme, { kind: "quiet", icon: "theme" }),
    button("Sign out", signOut, { kind: "quiet", icon: "leave" }),
    h("p.help", `Node ${session.node} · ${session.version}`),
  );
  return h("div.shell", sidebar, main);
}
