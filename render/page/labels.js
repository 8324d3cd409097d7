/* exported MINUTE, timeTicks, tickLabel, momentLabel, spanLabel, axisNumber, readingNumber */

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const WEEK = 7 * DAY;
const FIRST_MONDAY = 4 * DAY;
const TICK_STEPS = [
  ...[1, 5, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 3].map((count) => count * DAY),
];

/**
 * @param {Span} span
 * @param {number} most
 * @returns {number[]} Round times in UTC.
 */
function timeTicks(span, most) {
  const least = (span.to - span.from) / most;
  const step = TICK_STEPS.find((candidate) => candidate >= least) || Math.ceil(least / WEEK) * WEEK;
  const ticks = [];
  const first = FIRST_MONDAY + Math.ceil((span.from - FIRST_MONDAY) / step) * step;
  for (let tick = first; tick <= span.to; tick += step) ticks.push(tick);
  return ticks;
}

/** @param {number} time */
function calendarParts(time) {
  const [weekday, day, month, year, clock] = new Date(time).toUTCString().split(/,? /);
  return {day: `${weekday} ${Number(day)} ${month}`, year, clock};
}

/** @param {number} time */
function tickLabel(time) {
  const {day, clock} = calendarParts(time);
  if (time % DAY === 0) return day;
  return time % MINUTE === 0 ? clock.slice(0, 5) : clock;
}

/** @param {number} time */
function momentLabel(time) {
  const {day, clock} = calendarParts(time);
  return `${day}, ${clock} UTC`;
}

/** @param {Span} span */
function spanLabel(span) {
  const [from, to] = [span.from, span.to].map(calendarParts);
  const endDay = from.day === to.day && from.year === to.year ? "" : `${to.day}, `;
  return `${from.day} ${from.year}, ${from.clock.slice(0, 5)} to ${endDay}${to.clock.slice(0, 5)} UTC`;
}

const AXIS_FORMAT = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3});
const SMALL_FORMAT = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});
const WHOLE_FORMAT = new Intl.NumberFormat("en", {maximumFractionDigits: 0});

/** @param {number} value */
function axisNumber(value) {
  // Billions are G, as in Kubernetes, where B would read as bytes.
  return AXIS_FORMAT.format(value).replace("B", "G").replace("K", "k");
}

/** @param {number} value */
function readingNumber(value) {
  return (Math.abs(value) < 100 ? SMALL_FORMAT : WHOLE_FORMAT).format(value);
}
