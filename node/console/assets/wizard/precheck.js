// Runs the pre-check and shows its findings.

import { h, replace } from "../core/dom.js";
import { counted } from "../core/format.js";
import { button } from "../ui/buttons.js";
import { errorNotice, loading, notice } from "../ui/notices.js";
import { badge, card } from "../ui/widgets.js";

const VERDICTS = { fail: "Failed", warn: "Warning", pass: "Passed" };

/** @type {(finding: Finding) => HTMLElement} */
const findingView = ({ item, verdict, detail, remedy }) =>
  h(
    "li.finding",
    badge(verdict, VERDICTS[verdict]),
    h(
      "details",
      { open: verdict !== "pass" },
      h("summary", h("span.strong", item), h("span.line.muted", detail), h("span", "Details")),
      h("p", detail),
      remedy && h("p.muted", `Remedy: ${remedy}`),
    ),
  );

/** @type {(report: CheckReport) => Child} */
function reportView({ passed, items }) {
  const { fail = [], warn = [], pass = [] } = Object.groupBy(items, ({ verdict }) => verdict);
  const summary = !passed
    ? notice("bad", `${counted(fail.length, "check")} failed`, "Mend what the details name, then check again.")
    : warn.length
      ? notice(
          "warn",
          `The pre-check passed with ${counted(warn.length, "warning")}`,
          "A warning does not stop the job.",
        )
      : notice("good", "The pre-check passed");
  return [h("div", { role: "status" }, summary), h("ul", [...fail, ...warn, ...pass].map(findingView))];
}

/**
 * Starts `check` at once. `require` waits for it, and throws unless it has passed.
 * @type {(check: () => Promise<CheckReport>) => {element: HTMLElement, require: () => Promise<void>}}
 */
export function precheck(check) {
  const body = h("div.stack");
  const run = async () => {
    replace(body, loading("Checking the source and the targets…"));
    try {
      const report = await check();
      replace(body, reportView(report));
      return report.passed;
    } catch (error) {
      replace(body, errorNotice(error));
      return false;
    }
  };
  let outcome = run();
  const again = () => (outcome = outcome.then(run));
  const require = async () => {
    if (!(await outcome)) throw new Error("The pre-check has not passed. Mend what failed, then check again.");
  };
  return { element: card("Pre-check", button("Check again", again, { icon: "again" }), body), require };
}
