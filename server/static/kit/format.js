// Numbers, times and messages as people read them.

const NUMBER = new Intl.NumberFormat("en");
const MONTH = new Intl.DateTimeFormat("en-GB", { month: "long", year: "numeric" });
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "long" });

/** @param {number} value */
export function number(value) {
  return NUMBER.format(value);
}

/**
 * @param {number} value
 * @param {string} singular
 * @param {string} plural
 */
export function count(value, singular, plural = `${singular}s`) {
  return `${number(value)} ${value === 1 ? singular : plural}`;
}

/**
 * A place in a video, such as 1:05 or 1:02:03.
 * @param {number} seconds
 */
export function clock(seconds) {
  return new Date(1000 * seconds).toISOString().slice(11, 19).replace(/^(00:)?0?/, "");
}

/** @param {number} seconds */
export function roughly(seconds) {
  if (seconds < 55) return count(Math.max(5, 5 * Math.round(seconds / 5)), "second");
  return seconds < 5400
    ? count(Math.round(seconds / 60), "minute")
    : count(Math.round(seconds / 3600), "hour");
}

/**
 * @param {string | null} time Local, as in 2020-05-17T14:30:00.
 * @param {"day" | "month"} precision
 */
export function date(time, precision) {
  const parsed = new Date(time ?? "");
  return isNaN(parsed.getTime()) ? "No date" : (precision === "day" ? DAY : MONTH).format(parsed);
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * The server's messages have neither a capital nor a full stop. A path at the start stays as it is.
 * @param {unknown} cause An error or a text.
 */
export function sentence(cause) {
  const text = cause instanceof Error ? cause.message : `${cause}`;
  return text.replace(/^(?!mien|\S*[./]\w)[a-z]/, (letter) => letter.toUpperCase()).replace(/\.?$/, ".");
}
