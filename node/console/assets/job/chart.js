// The chart of a job's throughput and delay. The pointer or the arrow keys read off single samples.

import { get } from "../core/api.js";
import { h, svg } from "../core/dom.js";
import { bytes, compact, duration, timeOfDay } from "../core/format.js";
import { live } from "../core/live.js";
import { choicesOf, segments } from "../ui/inputs.js";
import { empty } from "../ui/notices.js";
import { card } from "../ui/widgets.js";

/** @typedef {{label: string, spell: (value: number) => string, unit: string}} Measure */

/** @type {Record<string, Measure>} */
const MEASURES = {
  rows_per_second: { label: "Rows", spell: compact, unit: " rows/s" },
  bytes_per_second: { label: "Bytes", spell: bytes, unit: "/s" },
  lag_seconds: { label: "Delay", spell: duration, unit: "" },
};

/**
 * A round top for the scale, whose half is round too.
 * @type {(most: number, isBytes: boolean) => number}
 */
function ceiling(most, isBytes) {
  if (isBytes) return 2 ** Math.ceil(Math.log2(Math.max(most, 2)));
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 2)));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= Math.max(most, 2)) ?? 10);
}

/** @type {(path: string, signal: AbortSignal) => HTMLElement} */
export function chartCard(path, signal) {
  let name = "rows_per_second";
  /** @type {{at: number, value: number}[]} */
  let points = [];
  /** The time of the sample that is pointed at, or 0. */
  let pointed = 0;
  /** @type {(at: number) => number} */
  const across = (at) => (100 * (at - points[0].at)) / (points[points.length - 1].at - points[0].at);
  /** @type {(samples: Sample[]) => Child} */
  const render = (samples) => {
    const { label, spell, unit } = MEASURES[name];
    points = samples.flatMap(({ at, [name]: value }) => (value === null ? [] : { at: Number(at), value }));
    if (points.length < 2) return empty("jobs", "No samples yet", "The chart fills while the job runs.");
    const most = Math.max(...points.map(({ value }) => value));
    const top = ceiling(most, spell === bytes);
    const line = points.map(({ at, value }) => `${across(at).toFixed(2)} ${(100 - (100 * value) / top).toFixed(2)}`);
    const [first, last] = [points[0], points[points.length - 1]];
    const point = points.find(({ at }) => at === pointed);
    const reading = point
      ? `${spell(point.value)}${unit} at ${timeOfDay(point.at)}`
      : `Latest ${spell(last.value)}${unit} · peak ${spell(most)}${unit}`;
    const plot = svg(
      "svg.plot",
      {
        viewBox: "0 0 100 100",
        preserveAspectRatio: "none",
        role: "img",
        tabindex: 0,
        "aria-label": `${label} over time. ${reading}`,
      },
      svg("path.grid", { d: "M0 0H100M0 50H100M0 100H100" }),
      svg("path.area", { d: `M0 100L${line.join("L")}L100 100` }),
      svg("path.curve", { d: `M${line.join("L")}` }),
      point && svg("path.cursor", { d: `M${across(point.at)} 0V100` }),
    );
    const scale = [top, top / 2, 0].map((value) => h("span", spell(value)));
    const times = [first.at, (first.at + last.at) / 2, last.at].map((at) => h("span", timeOfDay(at)));
    return [h("p.muted", reading), h("div.chart", h("div.scale", scale), plot, h("div.times", times))];
  };
  const { element, redraw } = live(signal, 2, () => get(`${path}/throughput`), render);
  /** @type {(at?: number) => void} */
  const pointAt = (at = 0) => {
    pointed = at;
    redraw();
  };
  element.onpointermove = ({ clientX }) => {
    const box = element.querySelector(".plot")?.getBoundingClientRect();
    if (box) pointAt(points.find(({ at }) => across(at) >= (100 * (clientX - box.left)) / box.width)?.at);
  };
  element.onpointerleave = () => pointAt();
  element.onkeydown = ({ key }) => {
    if (key === "ArrowLeft") pointAt(points.findLast(({ at }) => !pointed || at < pointed)?.at);
    if (key === "ArrowRight") pointAt(points.find(({ at }) => at > pointed)?.at);
  };
  const choose = (/** @type {string} */ chosen) => {
    name = chosen;
    redraw();
  };
  const choices = choicesOf(Object.keys(MEASURES), (key) => MEASURES[key].label);
  return card("Throughput", segments("Measure", choices, name, choose), element);
}
