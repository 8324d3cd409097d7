/* exported readSeries, slice, valueAt, visiblePoints */

/** @typedef {{x: number, y: number}} Point A value `y` at `x` milliseconds after 1970. NaN marks a gap. */
/** @typedef {{from: number, to: number}} Span */

/**
 * @param {string} text Pairs of the seconds since the point before, and the value.
 * @returns {Point[]}
 */
function readSeries(text) {
  const numbers = text.trim().split(" ").map(Number);
  const points = [];
  for (let i = 0, x = 0; i + 1 < numbers.length; i += 2) {
    x += Math.round(numbers[i] * 1000);
    points.push({x, y: numbers[i + 1]});
  }
  return points;
}

/**
 * @param {Point[]} points
 * @param {number} time
 * @returns {number} How many of the points are no later than `time`.
 */
function countUntil(points, time) {
  let low = 0;
  let high = points.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (points[middle].x <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @template {Point} T
 * @param {T[]} points
 * @param {Span} span
 * @returns {T[]} Those within the span.
 */
function slice(points, span) {
  return points.slice(countUntil(points, span.from - 1), countUntil(points, span.to));
}

/**
 * @param {Point[]} points
 * @param {number} time
 * @param {boolean} stepped
 * @returns {number} NaN outside the series.
 */
function valueAt(points, time, stepped) {
  const count = countUntil(points, time);
  const before = points[count - 1];
  const after = points[count];
  if (!before || (!after && before.x < time)) return NaN;
  if (stepped || !after) return before.y;
  return before.y + ((after.y - before.y) * (time - before.x)) / (after.x - before.x);
}

/**
 * What it takes to draw a span: each column of pixels needs only its first, last, lowest and highest point.
 * @param {Point[]} points
 * @param {Span} span
 * @param {number} columns
 * @param {boolean} stepped
 * @returns {Point[]}
 */
function visiblePoints(points, span, columns, stepped) {
  const edge = (/** @type {number} */ x) => [{x, y: valueAt(points, x, stepped)}].filter(({y}) => !isNaN(y));
  const inside = [...edge(span.from), ...slice(points, span), ...edge(span.to)];
  const width = (span.to - span.from) / columns;
  const kept = [];
  for (let first = 0, next = 0; first < inside.length; first = next) {
    let lowest = first;
    let highest = first;
    for (; next < inside.length && inside[next].x - inside[first].x <= width; next++) {
      // A gap has a column to itself, so that it is kept.
      if (next > first && (isNaN(inside[first].y) || isNaN(inside[next].y))) break;
      if (inside[next].y < inside[lowest].y) lowest = next;
      if (inside[next].y > inside[highest].y) highest = next;
    }
    kept.push(...new Set([first, Math.min(lowest, highest), Math.max(lowest, highest), next - 1]));
  }
  return kept.map((index) => inside[index]);
}
