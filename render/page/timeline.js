/* global MINUTE, Plot, child, children, isShown, readFigure, showTooltip, spanLabel */

const SHORTEST_DRAG = 6; // Pixels.

/**
 * @param {Figure[]} figures
 * @returns {Span} From their first point to their last.
 */
function extentOf(figures) {
  const times = figures
    .flatMap(({layers, notes}) => [notes, ...layers.flatMap((layer) => layer.series)])
    .flatMap((points) => (points.length > 0 ? [points[0].x, points[points.length - 1].x] : []));
  const from = times.length > 0 ? Math.min(...times) : 0;
  return {from, to: Math.max(from + MINUTE, ...times)};
}

/** The charts of a section, which share their zoom and their crosshair. */
class Timeline {
  /** @param {HTMLElement} section */
  constructor(section) {
    const figures = children(section, "figure").map(readFigure);
    this.section = section;
    this.plots = figures.map((figure) => new Plot(figure));
    this.whole = extentOf(figures);
    this.span = this.whole;

    for (const plot of this.plots) {
      this.followPointer(plot);
      for (const layer of plot.figure.layers) layer.button.addEventListener("click", () => this.toggle(layer));
    }
    child(section, ".reset").addEventListener("click", () => this.show(this.whole));
    child(section, ".earlier").addEventListener("click", () => this.pan(-0.5));
    child(section, ".later").addEventListener("click", () => this.pan(0.5));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.show(this.span));
    // Its first report makes the first drawing.
    new ResizeObserver(() => this.show(this.span)).observe(figures[0].area);
  }

  /** @param {Span} span */
  show(span) {
    const length = Math.max(span.to - span.from, MINUTE);
    const from = Math.max(Math.min(span.from, this.whole.to - length), this.whole.from);
    this.span = {from, to: from + length};
    this.hideOverlays();

    // Charts of one unit share a scale, so that they can be compared by eye.
    const datasets = this.plots.map((plot) => plot.datasets(this.span));
    const highest = new Map();
    this.plots.forEach(({figure: {unit}}, i) => {
      const values = datasets[i].flatMap(({data}) => data.map(({y}) => y));
      highest.set(unit, values.reduce((a, b) => Math.max(a, b), highest.get(unit) || 0));
    });
    this.plots.forEach((plot, i) => plot.draw(this.span, datasets[i], highest.get(plot.figure.unit)));

    const atStart = this.span.from <= this.whole.from;
    const atEnd = this.span.to >= this.whole.to;
    child(this.section, "output").textContent = spanLabel(this.span);
    child(this.section, ".earlier").toggleAttribute("disabled", atStart);
    child(this.section, ".later").toggleAttribute("disabled", atEnd);
    child(this.section, ".reset").toggleAttribute("disabled", atStart && atEnd);
  }

  /** @param {number} share Of the span that is in view. */
  pan(share) {
    const shift = Math.round((this.span.to - this.span.from) * share);
    this.show({from: this.span.from + shift, to: this.span.to + shift});
  }

  /** @param {Layer} layer */
  toggle(layer) {
    layer.button.setAttribute("aria-pressed", String(!isShown(layer)));
    this.show(this.span);
  }

  hideOverlays() {
    for (const overlay of children(this.section, ".plot > div")) overlay.hidden = true;
  }

  /** @param {Plot} plot */
  followPointer(plot) {
    const {area} = plot.figure;
    let pressedAt = NaN;

    /** @param {PointerEvent} event */
    const dragged = (event) => {
      const {x} = plot.pixelOf(event);
      const span = {from: plot.timeAt(Math.min(x, pressedAt)), to: plot.timeAt(Math.max(x, pressedAt))};
      return Math.abs(x - pressedAt) >= SHORTEST_DRAG ? span : undefined;
    };
    /** @param {PointerEvent} event */
    const follow = (event) => {
      this.hideOverlays();
      const selection = dragged(event);
      const time = selection ? NaN : showTooltip(plot, plot.pixelOf(event));
      for (const each of this.plots) {
        each.cover(selection ? ".selection" : ".crosshair", selection || {from: time, to: time});
      }
    };

    area.addEventListener("pointermove", follow);
    area.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      pressedAt = plot.pixelOf(event).x;
      area.setPointerCapture(event.pointerId);
      follow(event);
    });
    area.addEventListener("pointerup", (event) => {
      const selection = dragged(event);
      pressedAt = NaN;
      if (selection) this.show(selection);
    });
    area.addEventListener("pointercancel", () => {
      pressedAt = NaN;
      this.hideOverlays();
    });
    area.addEventListener("pointerleave", (event) => {
      // A finger leaves as it lifts, which is when its owner starts to read.
      if (event.pointerType !== "touch") this.hideOverlays();
    });
    area.addEventListener("dblclick", () => this.show(this.whole));
  }
}

// One section at a time, so that a long report answers from the start.
for (const section of children(document, "section")) {
  if (child(section, "figure")) setTimeout(() => new Timeline(section));
}
