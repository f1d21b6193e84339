// Who runs what, and draining a node.

import { at, get, post, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { live } from "../core/live.js";
import { button } from "../ui/buttons.js";
import { confirmThen } from "../ui/dialogs.js";
import { notice, toast } from "../ui/notices.js";
import { badge, card, facts, helpText, pageHeader } from "../ui/widgets.js";

/** @type {(units: Member["units"]) => HTMLElement} */
function jobLinks(units) {
  const links = [...Map.groupBy(units, ({ job }) => job)].map(([job, own]) => {
    const parts = own.map(({ part }) => part).filter(Boolean);
    const note = parts.length > 0 && h("span.help", { title: parts.join(", ") }, counted(parts.length, "part"));
    return h("li", { "data-key": job }, h("a", { href: at`#/jobs/${job}` }, job), note);
  });
  return links.length ? h("ul.chips.links", links) : h("p.muted", "It runs no job.");
}

/** @type {(node: Member, refresh: () => Promise<void>) => Child} */
function drainButton({ id, state }, refresh) {
  const path = at`/nodes/${id}/drain`;
  const drain = async () => {
    await post(path);
    toast(`Draining ${id}.`);
    await refresh();
  };
  const about = h(
    "p",
    "Its jobs move to other nodes, and it gets no new ones until it restarts. A job that writes files there stays.",
  );
  if (state === "draining")
    return button("Take jobs again", () => remove(path).then(refresh), { kind: "small", key: "drain" });
  const ask = () => confirmThen(`Drain ${id}?`, about, "Drain", drain, "primary");
  return state === "ready" && button("Drain", ask, { kind: "small", key: "drain" });
}

/** @type {Async<Page>} */
export async function nodesPage(signal) {
  /** @type {Session} */
  const { clustered } = await get("/session");
  /** @type {(node: Member) => HTMLElement} */
  const nodeCard = (node) =>
    card(
      node.id,
      [badge(node.state), clustered && drainButton(node, view.refresh)],
      facts([
        ["Address", [node.url, node.self && " (this node)"]],
        ["Version", node.version],
        ["Load", node.load !== null && `${node.load.toFixed(2)} cores`],
      ]),
      h("h3", "Jobs"),
      jobLinks(node.units),
    );
  /** @type {Live} */
  const view = live(
    signal,
    2,
    () => get("/nodes"),
    (/** @type {Member[]} */ nodes) => h("div.columns.even.cells", nodes.map(nodeCard)),
  );
  const alone = helpText(
    "With `etcd.endpoints` in their files, several nodes share the jobs and take over from each other.",
  );
  return [
    pageHeader("Nodes", "Where each job runs."),
    !clustered && notice("info", "This node runs alone", alone),
    view.element,
  ];
}
