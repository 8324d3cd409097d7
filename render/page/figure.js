/* exported isShown */

/**
 * @typedef {object} Layer A line, or a band.
 * @property {HTMLElement} button Its entry in the legend.
 * @property {string} style
 * @property {Point[][]} series A band has its lower edge, and then its upper one.
 */
/** @typedef {Point & {text: string}} Note */
/** @typedef {{root: HTMLElement, area: HTMLElement, unit: string, layers: Layer[], notes: Note[]}} Figure */

/** @param {Layer} layer */
function isShown(layer) {
  return layer.button.getAttribute("aria-pressed") === "true";
}
