// Line drawings on a grid of 24. They only decorate: the text beside one says the same.

import { svg } from "../core/dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18";
const PATHS = {
  jobs: "M4 8h15m-4-4 4 4-4 4M20 16H5m4-4-4 4 4 4",
  database: "M5 6c0-4 14-4 14 0S5 10 5 6v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  nodes: "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h.1M8 16.5h.1",
  bell: "M6 16v-6a6 6 0 0 1 12 0v6l2 2H4zM10 21h4",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6 6 18",
  pause: "M9 5v14M15 5v14",
  play: "M7 5v14l12-7z",
  arrow: "M5 12h14m-5-5 5 5-5 5",
  file: "M6 3h8l5 5v13H6zM14 3v5h5M9 13h7M9 17h5",
  again: "M20 4v5h-5M19.5 9A8 8 0 1 0 20 13",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l5 5",
  theme: `${RING}v18M12 8h8M12 12h9M12 16h8`,
  leave: "M10 4H5v16h5M10 12h10m-4-4 4 4-4 4",
  good: `${RING}M8 12l3 3 5-6`,
  info: `${RING}M12 11v5M12 8h.01`,
  warn: "M12 4 2.5 20h19zM12 10v4M12 17h.01",
  bad: `${RING}M9 9l6 6M15 9l-6 6`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @type {(name: IconName) => SVGElement} */
export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
