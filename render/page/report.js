/* global Timeline, child, children, readSeries */

// Starts the charts of an HTML report, from the data in its markup.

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

// One section at a time, so that a long report answers from the start.
for (const section of children(document, "section")) {
  if (child(section, "figure")) setTimeout(() => new Timeline(section, children(section, "figure").map(readFigure)));
}
