/* exported readFigure, isShown */
/* global child, children, readSeries */

/**
 * @typedef {object} Layer A line, or a band.
 * @property {HTMLElement} button Its entry in the legend.
 * @property {string} style
 * @property {Point[][]} series A band has its lower edge, and then its upper one.
 */
/** @typedef {Point & {text: string}} Note */
/** @typedef {{root: HTMLElement, area: HTMLElement, unit: string, layers: Layer[], notes: Note[]}} Figure */

/** @type {Map<string, Point[]>} */
const seriesById = new Map();

/** @param {string} id */
function seriesWithId(id) {
  const points = seriesById.get(id) || readSeries(child(document, `#${id}`).textContent || "");
  seriesById.set(id, points);
  return points;
}

/**
 * @param {HTMLElement} root
 * @returns {Figure}
 */
function readFigure(root) {
  const layers = children(root, ".legend button").map((button) => ({
    button,
    style: button.dataset.style || "",
    series: (button.dataset.series || "").split(" ").map(seriesWithId),
  }));
  const template = /** @type {HTMLTemplateElement} */ (child(root, "template"));
  const notes = children(template.content, "p")
    .map((note) => ({...readSeries(note.dataset.at || "")[0], text: note.textContent || ""}))
    .sort((a, b) => a.x - b.x);
  return {root, area: child(root, ".plot"), unit: child(root, ".unit").textContent || "", layers, notes};
}

/** @param {Layer} layer */
function isShown(layer) {
  return layer.button.getAttribute("aria-pressed") === "true";
}
