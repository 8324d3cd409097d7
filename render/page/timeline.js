/* exported Timeline */
/* global MINUTE, Plot, child, children, isShown, showTooltip, spanLabel */

const SHORTEST_DRAG = 6; // Pixels.
const KEY_STEPS = 48; // Across a chart.

/**
 * @param {Figure[]} figures
 * @returns {Span} From their first point to their last, and at least a minute long.
 */
function extentOf(figures) {
  const times = figures
    .flatMap(({layers, notes}) => [notes, ...layers.flatMap((layer) => layer.series)])
    .flatMap((points) => (points.length > 0 ? [points[0].x, points[points.length - 1].x] : []));
  const to = times.length > 0 ? Math.max(...times) : MINUTE;
  return {from: Math.min(to - MINUTE, ...times), to};
}

/** The charts of a section, which share their zoom and their crosshair. */
class Timeline {
  /**
   * @param {HTMLElement} section
   * @param {Figure[]} figures
   * @param {(zoom: Span | undefined) => void} [onZoom]
   */
  constructor(section, figures, onZoom) {
    this.section = section;
    this.onZoom = onZoom;
    this.plots = figures.map((figure) => new Plot(figure));
    this.whole = extentOf(figures);
    this.span = this.whole;
    /** @type {Span | undefined} It stays in view, even with no data. Without one, all the data is. */
    this.zoom = undefined;
    /** @type {{plot: Plot, pixel: Point} | undefined} Where the reader points. */
    this.pointer = undefined;

    for (const plot of this.plots) {
      this.followPointer(plot);
      this.followKeys(plot);
      for (const layer of plot.figure.layers) layer.button.addEventListener("click", () => this.toggle(layer));
    }
    child(section, ".reset").addEventListener("click", () => this.setZoom(undefined));
    child(section, ".earlier").addEventListener("click", () => this.pan(-0.5));
    child(section, ".later").addEventListener("click", () => this.pan(0.5));
    this.scheme = matchMedia("(prefers-color-scheme: dark)");
    this.scheme.onchange = () => this.draw();
    // Its first report makes the first drawing.
    this.resizes = new ResizeObserver(() => this.draw());
    this.resizes.observe(figures[0].area);
  }

  close() {
    this.scheme.onchange = null;
    this.resizes.disconnect();
    for (const plot of this.plots) plot.close();
  }

  /** @param {Span} wanted It is moved to where there is data. */
  show(wanted) {
    const {whole} = this;
    const length = Math.max(wanted.to - wanted.from, MINUTE);
    const from = Math.max(Math.min(wanted.from, whole.to - length), whole.from);
    this.setZoom(length < whole.to - whole.from ? {from, to: from + length} : undefined);
  }

  /** @param {Span | undefined} zoom */
  setZoom(zoom) {
    this.zoom = zoom;
    this.pointer = undefined;
    this.draw();
    if (this.onZoom) this.onZoom(zoom);
  }

  /** Also for when the figures' data has changed. */
  draw() {
    this.whole = extentOf(this.plots.map((plot) => plot.figure));
    this.span = this.zoom || this.whole;

    // Charts of one unit share a scale, so that they can be compared by eye.
    const datasets = this.plots.map((plot) => plot.datasets(this.span));
    const highest = new Map();
    this.plots.forEach(({figure: {unit}}, i) => {
      const values = datasets[i].flatMap(({data}) => data.map(({y}) => y)).filter((y) => !isNaN(y));
      highest.set(unit, values.reduce((a, b) => Math.max(a, b), highest.get(unit) || 0));
    });
    this.plots.forEach((plot, i) => plot.draw(this.span, datasets[i], highest.get(plot.figure.unit)));

    const atStart = this.span.from <= this.whole.from;
    const atEnd = this.span.to >= this.whole.to;
    const isEmpty = this.span.to < this.whole.from || this.span.from > this.whole.to;
    const remark = isEmpty ? ". No data is kept for this time." : "";
    child(this.section, "output").textContent = spanLabel(this.span) + remark;
    child(this.section, ".earlier").toggleAttribute("disabled", atStart);
    child(this.section, ".later").toggleAttribute("disabled", atEnd);
    child(this.section, ".reset").toggleAttribute("disabled", !this.zoom);
    this.point(this.pointer);
  }

  /** @param {number} share Of the span that is in view. */
  pan(share) {
    const shift = Math.round((this.span.to - this.span.from) * share);
    this.show({from: this.span.from + shift, to: this.span.to + shift});
  }

  /** @param {Layer} layer */
  toggle(layer) {
    layer.button.setAttribute("aria-pressed", String(!isShown(layer)));
    this.draw();
  }

  /** @param {{plot: Plot, pixel: Point}} [pointer] Without one, it hides the tooltip. */
  point(pointer) {
    this.pointer = pointer;
    for (const overlay of children(this.section, ".plot > div")) overlay.hidden = true;
    if (!pointer) return;
    const time = showTooltip(pointer.plot, pointer.pixel);
    for (const plot of this.plots) plot.cover(".crosshair", {from: time, to: time});
  }

  /** @param {Plot} plot */
  followKeys(plot) {
    const {area} = plot.figure;
    area.addEventListener("blur", () => this.point());
    area.addEventListener("keydown", (event) => {
      const {from, to} = this.span;
      const at = this.pointer ? plot.timeAt(this.pointer.pixel.x) : (from + to) / 2;
      const steps = {ArrowLeft: -1, ArrowRight: 1}[event.key];
      const scale = {"+": 0.5, "=": 0.5, "-": 2}[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey || !(steps || scale)) return;
      event.preventDefault();
      if (scale) this.show({from: at - (at - from) * scale, to: at + (to - at) * scale});
      const x = Math.min(Math.max(at + ((steps || 0) * (to - from)) / KEY_STEPS, this.span.from), this.span.to);
      this.point({plot, pixel: plot.placeOf({x, y: 0})});
    });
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
      const selection = dragged(event);
      this.point(selection ? undefined : {plot, pixel: plot.pixelOf(event)});
      if (selection) this.plots.forEach((each) => each.cover(".selection", selection));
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
      this.point();
    });
    area.addEventListener("pointerleave", (event) => {
      // A finger leaves as it lifts, which is when its owner starts to read.
      if (event.pointerType !== "touch") this.point();
    });
    area.addEventListener("dblclick", () => this.setZoom(undefined));
  }
}
