import { arrowKeys, fill, h, markCurrent, refill } from "./dom.js";
import { count, number } from "./format.js";

/** The most links that the list draws. A search finds the others. */
const SHOWN = 200;

/** @typedef {{name: string, href: string, note?: string}} Item */

/** A list of links beside a page's content, with a search box. */
export class Sidebar {
  /** @type {Item[]} */
  #items = [];
  #current = "";
  #drawn = "";
  #noun;
  #search;
  #links = h("nav", { class: "links" });
  #total = h("p", { class: "muted", role: "status" });
  errors = h("div");

  /**
   * @param {string} noun what it lists
   * @param {import("./dom.js").Child} action stands beside the search box
   * @param {...import("./dom.js").Child} footer
   */
  constructor(noun, action, ...footer) {
    this.#noun = noun;
    this.#links.ariaLabel = `${noun}s`;
    this.#search = h("input", { type: "search", placeholder: `Search ${noun}s`, "aria-label": `Search ${noun}s`, oninput: () => this.#draw() });
    this.element = h("aside", { class: "sidebar" },
      h("div", { class: "row" }, this.#search, action), this.errors, this.#links, h("footer", {}, this.#total, ...footer));
    arrowKeys(this.element, "input[type=search], .links a");
  }

  /** @param {Item[]} items */
  list(items) {
    this.#items = items;
    this.#draw();
  }

  /** @param {string} address */
  mark(address) {
    markCurrent(this.element, (this.#current = address));
  }

  #draw() {
    const wanted = this.#search.value.trim().toLowerCase();
    const found = this.#items.filter((item) => item.name.toLowerCase().includes(wanted));
    const shown = found.slice(0, SHOWN);
    const state = JSON.stringify([shown, found.length, this.#items.length]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    // Only the current link, or the first, is a stop for Tab. The arrow keys reach the others.
    const stop = shown.find((item) => item.href === this.#current) ?? shown[0];
    refill(this.#links, shown.map((item) =>
      h("a", { href: item.href, title: item.name, "data-key": item.href, tabindex: item === stop ? 0 : -1 }, h("span", {}, item.name), h("small", {}, item.note))));
    fill(this.#total, shown.length < this.#items.length && `${number(shown.length)} of `, count(this.#items.length, this.#noun));
    this.mark(this.#current);
  }
}
