// What a job is watched for, who is told, and what has fired.

import { get, put } from "../core/api.js";
import { h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { live } from "../core/live.js";
import { form } from "../ui/buttons.js";
import { checkbox, field, numberInput } from "../ui/inputs.js";
import { empty, notice, toast } from "../ui/notices.js";
import { badge, card, helpText } from "../ui/widgets.js";

/** @type {Record<string, string>} */
const NAMES = { failure: "Failure", lag: "Sync delay", headroom: "Binlog headroom", comparison: "Comparison" };

/** @type {(kind: string) => string} */
export const alertName = (kind) => NAMES[kind] ?? kind;

export const noContacts = () =>
  notice(
    "info",
    "No contact is set up",
    helpText("Name webhooks and email addresses under `alerts` in the node's file."),
  );

/** @type {(alerts: JobAlerts) => Child} */
function activity({ firing, recent }) {
  if (!firing.length && !recent.length)
    return empty("bell", "Nothing has fired", "Alerts and recoveries are listed here.");
  const events = recent.map(({ kind, status, at, detail }) =>
    h(
      "li",
      h("p", h("span.strong", alertName(kind)), " ", badge(status), h("span.muted", ` · ${moment(at)}`)),
      h("p.muted.clipped", { title: detail }, detail),
    ),
  );
  return [
    firing.map(({ kind, since_at, detail }) => notice("warn", `${alertName(kind)}, since ${moment(since_at)}`, detail)),
    h("ol.timeline", events),
  ];
}

/** @type {Async<Tab>} */
export async function alertsTab({ path, signal }) {
  /** @type {[JobAlerts, Contact[]]} */
  const [{ rules, defaults, contacts }, known] = await Promise.all([get(`${path}/alerts`), get("/contacts")]);
  const told = new Set(contacts);
  const lag = numberInput(rules.lag_seconds, "Off", "any");
  const headroom = numberInput(rules.headroom_seconds, "Off", "any");
  const save = async () => {
    const limits = { lag_seconds: Number(lag.value), headroom_seconds: Number(headroom.value) };
    const names = known.map(({ name }) => name).filter((name) => told.has(name));
    // A rule that is as the node has it goes on following the node's.
    const own = Object.entries({ ...rules, ...limits }).filter(([name, value]) => value !== defaults[name]);
    await put(`${path}/alerts`, { rules: Object.fromEntries(own), contacts: names });
    toast("Saved the alerts.");
  };
  const boxes = known.map(({ name, kind }) =>
    checkbox(`${name} (${kind})`, told.has(name), (on) => told[on ? "add" : "delete"](name)),
  );
  const fields = [
    checkbox("When the job fails", rules.failure, (on) => (rules.failure = on)),
    checkbox("When a comparison finds differences, or fails", rules.comparison, (on) => (rules.comparison = on)),
    h(
      "div.fields",
      field("Delay over (seconds)", lag),
      field("Headroom under (seconds)", headroom, "Until the source purges the job's position."),
    ),
    known.length ? field("Contacts", h("div.stack.tight", { role: "group" }, boxes)) : noContacts(),
  ];
  const events = live(signal, 3, () => get(`${path}/alerts`), activity).element;
  return h(
    "div.columns",
    card("Configure alerts", null, form(fields, "Save alerts", save)),
    card("Activity", null, events),
  );
}
