// Makes or changes a job from its HOCON text.

import { at, get, post } from "../core/api.js";
import { h, replace } from "../core/dom.js";
import { button, form, linkButton } from "../ui/buttons.js";
import { field } from "../ui/inputs.js";
import { toast } from "../ui/notices.js";
import { helpText, pageHeader } from "../ui/widgets.js";
import { precheck } from "../wizard/precheck.js";

const EXAMPLE = `env { job.name = shop }
source {
  MySQL-CDC { hostname = db, username = cdc, password = \${MYSQL_PASSWORD}, database-names = [shop] }
}
sink {
  Kafka { bootstrap.servers = "kafka:9092", topic = "shop.\${table_name}" }
}`;

/** @type {Async<Page>} */
export async function pastePage(_signal, name = "") {
  const { text = "", version = 0 } = name ? await get(at`/jobs/${name}/definition`) : {};
  const props = { rows: 18, required: true, spellcheck: "false", placeholder: EXAMPLE };
  const editor = h("textarea.mono", { ...props, value: text, oninput: () => replace(report) });
  const report = h("div.stack");
  const submission = () => ({ text: editor.value, file_name: `${name || "job"}.conf` });
  const check = () => {
    const { element, require } = precheck(() => post("/drafts/check", submission()));
    replace(report, element);
    return require;
  };
  const submit = async () => {
    const sent = submission();
    const rendered = await post("/drafts/render", sent);
    if (name && rendered.name !== name)
      throw new Error(`The file names the job ${rendered.name}. Keep the name ${name}.`);
    await check()();
    const { outcome } = await post("/jobs", { ...sent, if_version: version });
    toast(outcome === "unchanged" ? "Nothing has changed." : `${name ? "Changed" : "Launched"} ${rendered.name}.`);
    location.hash = at`#/jobs/${rendered.name}`;
  };
  const help = helpText("`job.name` names the job. The node looks up `$" + "{NAME}`, within its `allow` block.");
  const beside = [
    linkButton("Cancel", name ? at`#/jobs/${name}/settings` : "#/jobs", { kind: "quiet" }),
    button("Check", check),
  ];
  const fields = [h("div.card", field("Job file", editor, help)), report];
  return [
    pageHeader(name ? `Edit ${name}` : "Paste a job file", helpText("The same HOCON that `millrace run` takes.")),
    h("div.wizard", form(fields, name ? "Apply" : "Launch", submit, { beside })),
  ];
}
