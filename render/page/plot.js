/* exported Plot */
/* global Chart, axisNumber, child, cssColour, isShown, slice, tickLabel, timeTicks, visiblePoints */

/** @typedef {import("chart.js").ChartDataset<"line", Point[]>} Dataset */

const AXIS_WIDTH = 46;
const PIXELS_PER_TICK = 84;

const AREA_OPACITY = 0.17;
const BAND_OPACITY = 0.31;
const NOTE_OPACITY = 0.7;
const DOT_RADIUS = 4;

/**
 * @param {Layer} layer
 * @param {Point[][]} series
 * @returns {Dataset[]}
 */
function layerDatasets(layer, series) {
  const shared = {
    borderColor: cssColour(layer.button, "--colour"),
    backgroundColor: cssColour(layer.button, "--colour", layer.style === "band" ? BAND_OPACITY : AREA_OPACITY),
    pointRadius: 0,
  };
  // One moment makes no line.
  if (series[0].length > 0 && series[0].every(({x}) => x === series[0][0].x)) {
    const dot = {...shared, pointRadius: DOT_RADIUS, backgroundColor: shared.borderColor};
    return series.map((data) => ({...dot, data, showLine: false, clip: false}));
  }
  if (layer.style === "band") {
    return series.map((data, edge) => ({...shared, data, borderWidth: 0, fill: edge > 0 && "-1", order: 3}));
  }
  if (layer.style === "area") return [{...shared, data: series[0], borderWidth: 1, fill: "origin", order: 2}];
  const borderDash = layer.style === "dashed" ? [5, 4] : [];
  return [{...shared, data: series[0], borderWidth: 1.5, borderDash, stepped: layer.style === "steps", order: 1}];
}

/**
 * Dots shrink as they crowd, so that the line under them still shows.
 * @param {Note[]} notes
 * @param {number} width
 * @param {string} colour
 * @returns {Dataset}
 */
function noteDataset(notes, width, colour) {
  const pointRadius = Math.min(3, 1 + width / notes.length / 8);
  return {data: notes, showLine: false, pointRadius, pointBorderWidth: 0, backgroundColor: colour, clip: false};
}

/** One figure's canvas. */
class Plot {
  /** @param {Figure} figure */
  constructor(figure) {
    this.figure = figure;
    /** @type {import("chart.js").Chart<"line", Point[]> | undefined} */
    this.chart = undefined;
  }

  /**
   * @param {Span} span
   * @returns {Dataset[]}
   */
  datasets(span) {
    const {area, layers, notes} = this.figure;
    const width = Math.max(area.clientWidth - AXIS_WIDTH, 1);
    const lines = layers.filter(isShown).flatMap((layer) => {
      const visible = layer.series.map((points) => visiblePoints(points, span, width, layer.style === "steps"));
      return layerDatasets(layer, visible);
    });
    return [...lines, noteDataset(slice(notes, span), width, cssColour(area, "--text", NOTE_OPACITY))];
  }

  /**
   * @param {Span} span
   * @param {Dataset[]} datasets
   * @param {number} highest The axis reaches at least this.
   */
  draw(span, datasets, highest) {
    const options = this.options(span, highest, datasets);
    if (this.chart) {
      Object.assign(this.chart, {data: {datasets}, options}).update();
    } else {
      const canvas = /** @type {HTMLCanvasElement} */ (child(this.figure.area, "canvas"));
      this.chart = new Chart(canvas, {type: "line", data: {datasets}, options});
    }
  }

  /**
   * @param {Span} span
   * @param {number} highest
   * @param {Dataset[]} datasets
   * @returns {import("chart.js").ChartOptions<"line">}
   */
  options(span, highest, datasets) {
    const {area} = this.figure;
    const text = {color: cssColour(area, "--muted"), font: {family: getComputedStyle(area).fontFamily, size: 12}};
    const grid = {color: cssColour(area, "--rule"), drawBorder: false, tickLength: 6};
    const counts = datasets.every(({data}) => data.every(({y}) => isNaN(y) || Number.isInteger(y)));
    const ticks = timeTicks(span, Math.max((area.clientWidth - AXIS_WIDTH) / PIXELS_PER_TICK, 3));
    return {
      animation: false,
      events: [],
      maintainAspectRatio: false,
      parsing: false,
      layout: {autoPadding: false},
      elements: {line: {borderJoinStyle: "round"}},
      plugins: {legend: {display: false}, tooltip: {enabled: false}, filler: {drawTime: "beforeDatasetsDraw"}},
      scales: {
        x: {
          type: "linear",
          min: span.from,
          max: span.to,
          grid,
          afterBuildTicks: (axis) => (axis.ticks = ticks.map((value) => ({value}))),
          // Fixed margins keep the time axes of a section in line.
          afterFit: (axis) => Object.assign(axis, {paddingLeft: 0, paddingRight: AXIS_WIDTH * 0.75}),
          ticks: {...text, autoSkip: false, maxRotation: 0, callback: (time) => tickLabel(Number(time))},
        },
        y: {
          beginAtZero: true,
          suggestedMax: highest * 1.03,
          grid,
          afterFit: (axis) => (axis.width = AXIS_WIDTH),
          ticks: {...text, maxTicksLimit: 7, precision: counts ? 0 : undefined, callback: (y) => axisNumber(Number(y))},
        },
      },
    };
  }

  close() {
    if (this.chart) this.chart.destroy();
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point} In pixels of the canvas, and no further left or right than its data.
   */
  pixelOf(event) {
    const box = this.figure.area.getBoundingClientRect();
    const {left, right} = this.chart ? this.chart.chartArea : {left: 0, right: 0};
    return {x: Math.min(Math.max(event.clientX - box.left, left), right), y: event.clientY - box.top};
  }

  /** @param {number} x */
  timeAt(x) {
    return this.chart ? Math.round(Number(this.chart.scales.x.getValueForPixel(x))) : NaN;
  }

  /**
   * @param {Point} point
   * @returns {Point} In pixels.
   */
  placeOf(point) {
    if (!this.chart) return {x: NaN, y: NaN};
    return {x: this.chart.scales.x.getPixelForValue(point.x), y: this.chart.scales.y.getPixelForValue(point.y)};
  }

  /**
   * Stretches an overlay over a span of time.
   * @param {string} selector
   * @param {Span} span
   */
  cover(selector, span) {
    if (!this.chart) return;
    const {top, height} = this.chart.chartArea;
    const [left, right] = [span.from, span.to].map((x) => this.placeOf({x, y: 0}).x);
    const overlay = child(this.figure.area, selector);
    const width = Math.max(right - left, 1);
    overlay.style.cssText = `top: ${top}px; height: ${height}px; left: ${left}px; width: ${width}px`;
    overlay.hidden = false;
  }
}
