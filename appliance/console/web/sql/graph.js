import { fill, h, svg } from "../lib/dom.js";
import { count, rate, short } from "../lib/format.js";
import { href } from "../lib/route.js";
import { Rates } from "../lib/timing.js";
import { badge, button, empty } from "../lib/widgets.js";
import { isJoin, quote, toneOf } from "./session.js";

/** @import { Pipeline, Query, Source } from "./session.js" */
/** @typedef {{element: HTMLElement, figures: HTMLElement, inputs: Vertex[], outputs: Vertex[], depth?: number}} Vertex */

/** The streams, tables and queries, drawn from top to bottom the way that records flow. */
export class Graph {
  /** @type {Map<string, Vertex>} */
  #vertices = new Map();
  #shape = "";
  #rates = new Rates();
  #edges = svg("svg", { "aria-hidden": "true" });
  #suggest;
  element = h("div", { class: "graph" });

  /**
   * @param {(sql: string) => void} suggest puts a statement into the editor
   * @param {AbortSignal} signal
   */
  constructor(suggest, signal) {
    this.#suggest = suggest;
    const sizes = new ResizeObserver(() => this.#drawEdges());
    sizes.observe(this.element);
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  /** @param {Pipeline} pipeline */
  show(pipeline) {
    const { queries } = pipeline;
    const sources = pipeline.sources.filter(({ name }) => name !== "KSQL_PROCESSING_LOG" || queries.some((query) => query.sources.includes(name)));
    const shape = JSON.stringify([sources.map((s) => [s.name, s.topic, s.table]), queries.map((q) => [q.id, q.sources, q.sink])]);
    if (shape !== this.#shape) this.#layOut(sources, queries);
    this.#shape = shape;
    for (const { name, written } of sources) this.#figures(`source ${name}`, written, `${short(written)} written`);
    for (const query of queries) {
      const state = query.state !== "RUNNING" && badge(query.state.toLowerCase(), toneOf(query));
      const trouble = query.dropped > 0 && badge(`${short(query.dropped)} dropped`, "bad");
      this.#figures(`query ${query.id}`, query.read, state || `${short(query.read)} read`, trouble).title = query.error ?? query.statement;
    }
    this.#drawEdges();
  }

  /**
   * @param {string} key
   * @param {number} total
   * @param {...import("../lib/dom.js").Leaf} notes
   */
  #figures(key, total, ...notes) {
    const { element, figures } = /** @type {Vertex} */ (this.#vertices.get(key));
    const perSecond = this.#rates.of(key, total);
    element.classList.toggle("flowing", perSecond > 0);
    fill(figures, notes, perSecond > 0 && h("strong", {}, rate(perSecond)));
    return element;
  }

  /**
   * @param {Source[]} sources
   * @param {Query[]} queries
   */
  #layOut(sources, queries) {
    this.#vertices.clear();
    /** @type {(key: string, kind: string, ...content: Node[]) => Vertex} */
    const add = (key, kind, ...content) => {
      const figures = h("small", { class: "figures" });
      const vertex = { element: h("div", { class: `vertex ${kind}` }, content, figures), figures, inputs: [], outputs: [] };
      this.#vertices.set(key, vertex);
      return vertex;
    };
    /** @type {(from?: Vertex, to?: Vertex) => void} */
    const link = (from, to) => {
      if (!from || !to) return;
      from.outputs.push(to);
      to.inputs.push(from);
    };
    for (const { name, table, topic, columns } of sources) {
      const title = `Select from it. ${count(columns.length, "column")}: ${columns.map((column) => column.name).join(", ")}`;
      add(`source ${name}`, table ? "table" : "stream",
        button(name, () => this.#suggest(`SELECT * FROM ${quote(name)} EMIT CHANGES;`), { title }),
        h("small", {}, table ? "table on " : "stream on ", h("a", { href: href("topics", topic) }, topic)));
    }
    for (const query of queries) {
      const vertex = add(`query ${query.id}`, "query", isJoin(query)
        ? h("a", { href: href("joins", query.id) }, `⋈ ${query.id}`)
        : button(query.id, () => this.#suggest(`EXPLAIN ${quote(query.id)};`)));
      for (const name of query.sources) link(this.#vertices.get(`source ${name}`), vertex);
      if (!query.sources.includes(query.sink)) link(vertex, this.#vertices.get(`source ${query.sink}`));
    }
    const all = [...this.#vertices.values()];
    const alone = all.filter((vertex) => !vertex.inputs.length && !vertex.outputs.length);
    const groups = [...connected(all.filter((vertex) => !alone.includes(vertex))).map(layers), [alone]];
    fill(this.element, this.#edges, all.length
      ? groups.map((rows) => h("div", { class: "group" }, rows.map((row) => h("div", { class: "layer" }, row.map((vertex) => vertex.element)))))
      : empty("No streams or tables yet", "They show here with their queries and live rates."));
  }

  #drawEdges() {
    const origin = this.element.getBoundingClientRect();
    fill(this.#edges, [...this.#vertices.values()].flatMap((from) => from.outputs.map((to) => {
      const [a, b] = [from.element.getBoundingClientRect(), to.element.getBoundingClientRect()];
      const [x1, y1, x2, y2] = [a.x + a.width / 2 - origin.x, a.bottom - origin.y, b.x + b.width / 2 - origin.x, b.top - origin.y];
      const flowing = from.element.matches(".flowing") && to.element.matches(".flowing");
      return svg("path", { class: flowing && "flowing", d: `M${x1} ${y1}C${x1} ${y1 + 18} ${x2} ${y2 - 22} ${x2} ${y2 - 1}m-4 -6l4 6l4 -6` });
    })));
  }
}

/**
 * Sorts vertices into groups that edges hold together.
 * @param {Vertex[]} vertices
 */
function connected(vertices) {
  /** @type {Set<Vertex>[]} */
  const groups = [];
  for (const first of vertices) {
    if (groups.some((group) => group.has(first))) continue;
    const group = new Set([first]);
    for (const vertex of group) for (const other of [...vertex.inputs, ...vertex.outputs]) group.add(other);
    groups.push(group);
  }
  return groups.map((group) => [...group]);
}

/**
 * Puts each vertex below all its inputs, and near them. One without inputs goes just above its first reader.
 * @param {Vertex[]} vertices
 */
function layers(vertices) {
  /** @type {(vertex: Vertex) => number} */
  const depth = (vertex) => {
    if (vertex.depth === undefined) {
      vertex.depth = 0; // ends a cycle
      vertex.depth = Math.max(0, ...vertex.inputs.map((input) => depth(input) + 1));
    }
    return vertex.depth;
  };
  /** @type {Vertex[][]} */
  const rows = [];
  for (const vertex of vertices) (rows[vertex.inputs.length ? depth(vertex) : Math.min(...vertex.outputs.map(depth)) - 1] ??= []).push(vertex);
  return rows.filter(Boolean).map((row, i, all) => {
    const pull = (/** @type {Vertex} */ vertex) => {
      const above = vertex.inputs.map((input) => all[i - 1]?.indexOf(input) ?? -1).filter((place) => place >= 0);
      return above.length ? above.reduce((sum, place) => sum + place) / above.length : row.length;
    };
    return row.sort((a, b) => pull(a) - pull(b));
  });
}
