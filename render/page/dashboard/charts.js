/* global Timeline, child, element */
import {amendAddress, currentAddress} from "./address.js";
import {tag} from "./dom.js";
import {choice} from "./parts.js";

// The charts of the HTML reports, fed from JSON and kept alive across refreshes.

export const COLOURS = {used: 0, requested: 1, running: 2, forecast: 3, limit: 7};

const RANGES = {"15m": "15 min", "1h": "1 h", "6h": "6 h", "24h": "24 h", "168h": "7 days"};

/** @type {{slot: HTMLElement, outline: string, figures: Figure[], timeline: Timeline} | undefined} */
let shown;

export function chartSlot() {
  return tag("div", {"data-own": "", "data-key": "charts", id: "charts"});
}

/** @param {URLSearchParams} query */
export function rangeChoice(query) {
  return choice("Time range", "range", RANGES, query.get("range") || "24h", {from: "", to: ""});
}

/**
 * @param {Forecast} forecast
 * @returns {LayerSpec[]}
 */
export function forecastLayers({lower, median, upper}) {
  return [
    {name: "Forecast", style: "dashed", colour: COLOURS.forecast, series: [median]},
    {name: "90% band", style: "band", colour: COLOURS.forecast, series: [lower, upper]},
  ];
}

/** @param {string} id */
function fromTemplate(id) {
  const {content} = /** @type {HTMLTemplateElement} */ (child(document, id));
  return document.importNode(child(content, "*"), true);
}

/**
 * @param {ChartSpec} chart
 * @returns {Figure} With no data yet.
 */
function makeFigure({title, unit, layers}) {
  const root = fromTemplate("#figure");
  const area = child(root, ".plot");
  child(root, "h3").textContent = title;
  child(root, ".unit").textContent = unit;
  for (const named of [area, child(root, "canvas")]) named.ariaLabel = title + named.ariaLabel;
  const entries = layers.map(({name, style, colour}) => {
    const button = child(root, ".legend").appendChild(element("button", `colour-${colour}`, name));
    button.dataset.style = style;
    button.setAttribute("aria-pressed", "true");
    return {button, style, series: []};
  });
  return {root, area, unit, layers: entries, notes: []};
}

/**
 * @param {Figure} figure
 * @param {ChartSpec} chart
 */
function fill(figure, {layers, notes = [], divisor = 1}) {
  const point = (/** @type {number[]} */ [time, value]) =>
    ({x: time * 1000, y: (value === null ? NaN : value) / divisor});
  layers.forEach(({series}, i) => (figure.layers[i].series = series.map((samples) => samples.map(point))));
  figure.notes = notes.map(({time, value, text}) => ({...point([time, value]), text})).sort((a, b) => a.x - b.x);
}

/** @param {Span | undefined} zoom */
function keepZoom(zoom) {
  const seconds = (/** @type {number} */ time) => String(Math.round(time / 1000));
  amendAddress(zoom ? {from: seconds(zoom.from), to: seconds(zoom.to)} : {from: "", to: ""});
}

function zoomInAddress() {
  const [from, to] = ["from", "to"].map((name) => Number(currentAddress().query.get(name)) * 1000);
  return from > 0 && to > from ? {from, to} : undefined;
}

export function redrawCharts() {
  if (shown) shown.timeline.draw();
}

/** @param {ChartSpec[]} wanted Layers and charts with no data are left out. */
export function showCharts(wanted) {
  const charts = wanted
    .map((chart) => ({...chart, layers: chart.layers.filter(({series}) => series[0].length > 0)}))
    .filter(({layers}) => layers.length > 0);
  const slot = child(document, "#charts");
  const outline = JSON.stringify(charts.map(({title, layers}) => [title, layers.map(({name}) => name)]));
  if (shown && (shown.slot !== slot || shown.outline !== outline)) {
    shown.timeline.close();
    shown = undefined;
  }
  if (!slot) return;
  if (charts.length === 0) {
    slot.replaceChildren(element("p", "empty", "Nothing has been measured in this time yet."));
    return;
  }
  if (!shown) {
    const figures = charts.map(makeFigure);
    slot.replaceChildren(fromTemplate("#zoom-bar"), ...figures.map(({root}) => root));
    shown = {slot, outline, figures, timeline: new Timeline(slot, figures, keepZoom)};
  }
  shown.figures.forEach((figure, i) => fill(figure, charts[i]));
  shown.timeline.zoom = zoomInAddress();
  shown.timeline.draw();
}
