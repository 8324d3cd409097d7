/* global readingNumber */

export const GIB = 2 ** 30;
export const UNKNOWN = "–";

/** @param {number | null} share */
export function percent(share) {
  return share === null ? UNKNOWN : `${Math.round(share * 100)}%`;
}

/** @param {number | null} value */
export function cores(value) {
  return value === null ? UNKNOWN : readingNumber(Math.round(value * 1000) / 1000);
}

/** @param {number | null} value */
export function bytes(value) {
  if (value === null) return UNKNOWN;
  if (value === 0) return "0";
  const [unit, size] = value >= 1024 * GIB ? ["TiB", 1024 * GIB] : value >= GIB ? ["GiB", GIB] : ["MiB", 2 ** 20];
  return `${readingNumber(Math.round((value / size) * 100) / 100)} ${unit}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${readingNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) return `${Math.max(Math.round(seconds), 0)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/**
 * A first word that may be a name, such as hpa/web, keeps its case.
 * @param {string} clause
 */
export function sentence(clause) {
  const begun = clause.replace(/^[a-z]+(?=[ ,]|$)/, (word) => {
    return word === "cpu" ? "CPU" : word[0].toUpperCase() + word.slice(1);
  });
  return /[.?]$|^$/.test(begun) ? begun : `${begun}.`;
}

/** @param {string} name Such as AtMaximum. */
export function spaced(name) {
  return name.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}
