// The alerts that fire in any job, and the contacts that can be told.

import { at, get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment, titled } from "../core/format.js";
import { live } from "../core/live.js";
import { alertName, noContacts } from "../job/alerts_tab.js";
import { button } from "../ui/buttons.js";
import { inform } from "../ui/dialogs.js";
import { empty, notice, toast } from "../ui/notices.js";
import { table } from "../ui/table.js";
import { badge, pageHeader } from "../ui/widgets.js";

/** @type {(alerts: Alert[]) => Child} */
function firing(alerts) {
  if (!alerts.length) return empty("good", "No alert is firing", "Each job's Alerts tab says what it is watched for.");
  /** @type {Row[]} */
  const rows = alerts.map(({ job = "", kind, detail, since_at }) => [
    `${job} ${kind}`,
    h("a.strong", { href: at`#/jobs/${job}/alerts` }, job),
    badge("firing", alertName(kind)),
    detail,
    moment(since_at),
  ]);
  return table("Firing alerts", ["Job|name", "Alert", "Detail|name", "Since|brief"], rows);
}

/** @type {(contacts: Contact[]) => Child} */
function contactList(contacts) {
  /** @type {Row[]} */
  const rows = contacts.map(({ name, kind }) => {
    const test = async () => {
      const { ok, detail, remedy } = await post(at`/contacts/${name}/test`);
      if (ok) toast(`Sent a test to ${name}.`);
      else inform(`${name} was not reached`, notice("bad", detail, remedy));
    };
    return [
      name,
      name,
      titled(kind),
      h("div.actions", button("Send a test", test, { kind: "small", name: `Send a test to ${name}` })),
    ];
  });
  return rows.length ? table("Contacts", ["Name|name", "Type", "Actions|tools"], rows) : noContacts();
}

/** @type {Page} */
export const alertsPage = (signal) => [
  pageHeader("Alerts", "What needs attention now, in any job."),
  live(signal, 3, () => get("/alerts"), firing).element,
  h("h2", "Contacts"),
  live(signal, 0, () => get("/contacts"), contactList).element,
];
