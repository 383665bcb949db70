import { fill, h, refill, svg } from "../lib/dom.js";
import { count, time, visible } from "../lib/format.js";
import { button } from "../lib/widgets.js";
import { AXIS, bandsOf, chipsOf, extentOf, fitting, LANE } from "./layout.js";
import { idOf, lastProcessed, placeName, recordsAt, windowOf } from "./report.js";

/** @import { Chip } from "./layout.js" */
/** @import { Explained, Report } from "./report.js" */

const [CHIP_HEIGHT, LABELS_WIDTH, BETWEEN_TICKS] = [1.5, 2.4, 9];

/** A join's inputs by partition and time, with lines between the records that met. */
export class Timeline {
  #labels = svg("svg", { class: "labels", "aria-hidden": "true" });
  #titles = h("div", { class: "titles" });
  #plot = svg("svg", { role: "group", "aria-label": "Records by time. The left and right arrows move among them." });
  #scroller = h("div", { class: "scroller" }, this.#plot);
  #showsAll = false;
  #more = button("", () => {
    this.#showsAll = !this.#showsAll;
    this.#redraw();
  }, { class: "quiet more" });
  element = h("div", { class: "timeline card" }, this.#labels, this.#scroller, this.#titles, this.#more);
  #choose;
  #redraw = () => {};

  /**
   * @param {(record: Explained | undefined) => void} choose
   * @param {AbortSignal} signal
   */
  constructor(choose, signal) {
    this.#choose = choose;
    addEventListener("resize", () => this.#redraw(), { signal });
  }

  /**
   * @param {Report} report
   * @param {Explained | undefined} chosen
   */
  show(report, chosen) {
    this.#redraw = () => this.show(report, chosen);
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const bands = bandsOf(report);
    const height = bands[bands.length - 1].bottom + AXIS;
    resize(this.#labels, LABELS_WIDTH, height);
    const room = (this.#scroller.clientWidth - 1) / rem;
    const newest = fitting(report, bands, room);
    const all = this.#showsAll || (chosen !== undefined && !newest.includes(chosen));
    this.#more.hidden = newest.length === report.records.length || all !== this.#showsAll;
    this.#more.textContent = all ? "Only the newest" : `Show ${count(report.records.length - newest.length, "older record")}`;
    const { chips, width } = chipsOf(all ? report.records : newest, bands, room);
    resize(this.#plot, width, height);

    fill(this.#labels, bands.map(({ lanes }) => [...lanes].map(([partition, y]) => text(0, y, `p${partition}`))));
    fill(this.#titles, bands.map(({ input, top }) => {
      const title = h("h3", {}, input.name, h("small", {}, `${input.table ? "table" : "stream"} on ${input.topic}`));
      title.style.top = `${top}rem`;
      return title;
    }));
    const focus = chosen ?? lastProcessed(report);
    const window = focus && windowOf(report, focus);
    const { left, right } = window ? extentOf(chips, window, width) : { left: 0, right: 0 };
    const stop = chosen ?? chips.at(-1)?.record;
    refill(this.#plot,
      bands.map(({ lanes }) => [...lanes.values()].map((y) => svg("rect", { class: "lane", x: 0, y: y - LANE / 2 + 0.08, width, height: LANE - 0.16, rx: 0.3 }))),
      bands.map(({ input, top, bottom }) => window?.inputs.includes(input) && svg("rect", { class: "window", x: left, y: top, width: right - left, height: bottom - top, rx: 0.3 })),
      ticks(chips, height - AXIS, width),
      links(report, chips, chosen),
      chips.map((chip, i) => this.#chip(chip, chips[i - 1], chips[i + 1], chip.record === chosen, chip.record === stop)));

    // Keep in sight the chosen record, or else the one that the query has reached.
    const x = (chips.find((chip) => chip.record === focus)?.x ?? 0) * rem;
    const { scrollLeft, clientWidth } = this.#scroller;
    if (x < scrollLeft + 2 * rem || x > scrollLeft + clientWidth - 2 * rem) this.#scroller.scrollLeft = x - clientWidth * 0.7;
  }

  /**
   * @param {Chip} chip
   * @param {Chip | undefined} earlier
   * @param {Chip | undefined} later
   * @param {boolean} chosen
   * @param {boolean} tabStop
   */
  #chip({ record, label, x, y, width }, earlier, later, chosen, tabStop) {
    /** @param {KeyboardEvent} event */
    const onkeydown = (event) => {
      const next = { ArrowLeft: earlier?.record, ArrowRight: later?.record, Enter: record, " ": record }[event.key];
      if (event.key === "Escape") this.#choose(undefined);
      if (!next) return;
      event.preventDefault();
      take(next);
    };
    const take = (/** @type {Explained} */ next) => {
      this.#choose(next);
      /** @type {SVGElement | null} */ (this.#plot.querySelector(".chosen"))?.focus({ preventScroll: true });
    };
    const classes = ["chip", record.outcome, record.value === null && "tombstone", chosen && "chosen"].filter(Boolean).join(" ");
    return svg("g", { class: classes, role: "button", tabindex: tabStop ? 0 : -1, "data-key": idOf(record), onclick: () => take(record), onkeydown },
      svg("title", {}, `${placeName(record)}, key ${label}: ${record.cause ?? record.outcome}`),
      svg("rect", { x: x - width / 2, y: y - CHIP_HEIGHT / 2, width, height: CHIP_HEIGHT, rx: record.outcome === "stored" ? 0.25 : CHIP_HEIGHT / 2 }),
      text(x, y, visible(label)));
  }
}

/**
 * Sets text at sixteen times its size and shrinks it, since browsers round the measures of a font below one pixel.
 * @param {number} x
 * @param {number} y
 * @param {string} content
 */
const text = (x, y, content) => svg("text", { transform: `translate(${x} ${y}) scale(0.0625)` }, content);

/**
 * @param {SVGSVGElement} drawing
 * @param {number} width
 * @param {number} height
 */
function resize(drawing, width, height) {
  drawing.setAttribute("viewBox", `0 0 ${width} ${height}`);
  Object.assign(drawing.style, { width: `${width}rem`, height: `${height}rem` });
}

/**
 * Writes the times of some records beneath them.
 * @param {Chip[]} chips
 * @param {number} y
 * @param {number} width
 */
function ticks(chips, y, width) {
  let free = 0;
  return chips.map(({ x, record }) => {
    if (x < free || x > width - BETWEEN_TICKS * 0.7) return null;
    free = x + BETWEEN_TICKS;
    return svg("g", { class: "tick" }, svg("path", { d: `M${x} ${y + 0.2}v1.2` }), text(x + 0.3, y + 0.9, time(record.time).replace(/^.* /, "")));
  });
}

/**
 * Draws a line for each pair that met, and from the chosen record a broken one to what it just missed.
 * @param {Report} report
 * @param {Chip[]} chips
 * @param {Explained | undefined} chosen
 */
function links(report, chips, chosen) {
  const chipOf = new Map(chips.map((chip) => [chip.record, chip]));
  /** @type {Map<string, SVGPathElement>} */
  const paths = new Map();
  /** @type {(one: Explained, other: Explained, kind: string) => void} */
  const link = (one, other, kind) => {
    const [a, b] = [one, other].flatMap((record) => chipOf.get(record) ?? []).sort((a, b) => a.y - b.y);
    if (!b) return;
    const [from, to] = [a.y + CHIP_HEIGHT / 2, b.y - CHIP_HEIGHT / 2];
    const d = `M${a.x} ${from}C${a.x} ${(from + to) / 2} ${b.x} ${(from + to) / 2} ${b.x} ${to}`;
    paths.set(d, svg("path", { d, class: `link ${kind} ${chosen && (one === chosen || other === chosen) ? "strong" : ""}` }));
  };
  for (const record of report.records) for (const other of recordsAt(report, record, record.met)) link(record, other, "met");
  if (chosen) for (const other of recordsAt(report, chosen, chosen.near)) link(chosen, other, "near");
  return [...paths.values()];
}
