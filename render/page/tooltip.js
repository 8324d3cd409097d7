/* exported showTooltip */
/* global child, element, isShown, momentLabel, readingNumber, slice, valueAt */

const NOTE_REACH = 10; // In pixels, as is the gap.
const TOOLTIP_GAP = 16;

/**
 * @param {Layer} layer
 * @param {number} time
 * @returns {HTMLElement[]} Its row, if it has a value at that time.
 */
function readingRow(layer, time) {
  const values = layer.series.map((points) => valueAt(points, time, layer.style === "steps"));
  if (values.some(isNaN)) return [];
  const name = element("span", layer.button.className, layer.button.textContent || "");
  name.dataset.style = layer.style;
  return [element("div", "reading", name, element("b", "", values.map(readingNumber).join(" to ")))];
}

/**
 * @param {Plot} plot
 * @param {Point} pointer
 * @returns {Note[]} Those within reach, the nearest first.
 */
function notesNear(plot, pointer) {
  /** @param {Note} note */
  const distance = (note) => {
    const place = plot.placeOf(note);
    return Math.hypot(place.x - pointer.x, (place.y - pointer.y) / NOTE_REACH);
  };
  const reach = {from: plot.timeAt(pointer.x - NOTE_REACH), to: plot.timeAt(pointer.x + NOTE_REACH)};
  return slice(plot.figure.notes, reach).sort((a, b) => distance(a) - distance(b));
}

/**
 * @param {Plot} plot
 * @param {Point} pointer
 * @returns {number} The time that it describes, which is a note's if one is near.
 */
function showTooltip(plot, pointer) {
  const {area, layers} = plot.figure;
  const near = notesNear(plot, pointer);
  const time = near.length > 0 ? near[0].x : Math.round(plot.timeAt(pointer.x) / 1000) * 1000;
  const notes = near.filter((note) => note.x === time);

  const tooltip = child(area, ".tooltip");
  tooltip.replaceChildren(
    element("b", "", momentLabel(time)),
    ...layers.filter(isShown).flatMap((layer) => readingRow(layer, time)),
    ...notes.map((note) => element("p", "note", note.text))
  );
  if (near.length > notes.length) {
    tooltip.append(element("p", "", `${near.length - notes.length} more nearby; zoom in to see them`));
  }
  tooltip.hidden = false;
  const after = pointer.x + TOOLTIP_GAP;
  const before = Math.max(pointer.x - TOOLTIP_GAP - tooltip.offsetWidth, 0);
  tooltip.style.left = `${after + tooltip.offsetWidth <= area.clientWidth ? after : before}px`;

  if (notes.length > 0) {
    const marker = child(area, ".marker");
    const {x, y} = plot.placeOf(notes[0]);
    marker.style.cssText = `left: ${x}px; top: ${y}px`;
    marker.hidden = false;
  }
  return time;
}
