// Spells numbers, times and values for people.

export const UNKNOWN = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

/** @typedef {(value: number | null | undefined) => string} Spelling */

/** @type {(spell: (value: number) => string) => Spelling} */
const ifKnown = (spell) => (value) => (value === null || value === undefined ? UNKNOWN : spell(value));

export const count = ifKnown(whole.format);
export const compact = ifKnown((value) => short.format(Math.round(value * 10) / 10));
export const timeOfDay = ifKnown(clock.format);
export const moment = ifKnown(calendar.format);

export const bytes = ifKnown((value) => {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(value, 1)) / 10));
  const scaled = value / 1024 ** power;
  return `${Number(scaled.toFixed(power && scaled < 100 ? 1 : 0))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
});

export const duration = ifKnown((seconds) => {
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  const total = Math.round(seconds);
  const amounts = [total / 86400, (total / 3600) % 24, (total / 60) % 60, total % 60].map(Math.floor);
  const first = amounts.findIndex(Boolean);
  return amounts
    .flatMap((amount, unit) => (amount && unit <= first + 1 ? `${amount} ${["d", "h", "min", "s"][unit]}` : []))
    .join(" ");
});

/** Delays are told in whole seconds: a target that is less behind has caught up. */
export const delay = ifKnown((seconds) => duration(Math.floor(seconds)));

/** @type {(amount: number, noun: string, spell?: Spelling) => string} */
export const counted = (amount, noun, spell = count) => `${spell(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @type {(rows: number, estimated: number, spell?: Spelling) => string} */
export const copiedRows = (rows, estimated, spell = count) =>
  estimated ? `${spell(rows)} of about ${counted(estimated, "row", spell)}` : counted(rows, "row", spell);

/** @type {(name: string) => string} */
export const titled = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @type {(value: unknown) => string} */
const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/**
 * An option's value, on one line.
 * @type {(value: OptionValue) => string}
 */
export function optionText(value) {
  if (value === undefined) return "";
  if (Array.isArray(value)) return value.map(optionText).join(", ");
  if (value?.secret === "kept") return "••••••••";
  if (Array.isArray(value?.parts)) return value.parts.map(optionText).join("");
  return value?.variable ? `\${${value.variable}}` : plain(value);
}
