import { fill, h } from "../lib/dom.js";
import { count, number, visible } from "../lib/format.js";
import { colour } from "../lib/highlight.js";
import { badge, button, empty, notice, spacer, table } from "../lib/widgets.js";
import { replyView } from "./replies.js";
import { session } from "./session.js";

/** @import { Column, Row, RunEvent } from "./session.js" */

/** The most statements whose results stay on the page. */
const KEPT_STATEMENTS = 100;
/** The most rows that a query shows: fewer while it runs, since they are drawn again and again. */
const [KEPT_ROWS, LIVE_ROWS] = [1000, 100];

/** The results of statements, the newest first. */
export class Results {
  element = h("div", { class: "results stack grow" },
    empty("Results show here", "Ctrl+Enter runs the statement at the cursor. Streams are read from their first record, unlike ksqlDB's default."));

  /**
   * Returns the place for one run's events.
   * @param {() => void} stop
   */
  begin(stop) {
    /** @type {QueryResult | undefined} */
    let query;
    return {
      /** @param {RunEvent} event */
      add: (event) => {
        if (event.done) this.#card(event.done.statement, [], [...event.done.warnings.map((warning) => notice("warn", warning)), ...event.done.replies.map(replyView)]);
        if (event.query) {
          query = new QueryResult(event.query.columns, stop);
          this.#card(event.query.statement, [query.status, query.stop], [query.body]);
        }
        if (event.rows) query?.add(event.rows.latest, event.rows.count);
        if (event.end) query?.end("complete");
      },
      close: () => query?.end("stopped"),
    };
  }

  /**
   * @param {string} statement
   * @param {Node[]} status
   * @param {Node[]} body
   */
  #card(statement, status, body) {
    this.element.querySelector(":scope > .empty")?.remove();
    this.element.prepend(h("article", { class: "card stack tight" },
      h("div", { class: "row" }, h("code", { class: "statement" }, colour(statement.slice(0, 400), session.grammar)), spacer(), status.length ? status : badge("done", "good")),
      body));
    this.element.children[KEPT_STATEMENTS]?.remove();
    this.element.scrollTop = 0;
  }
}

/** The last rows of a query. */
class QueryResult {
  /** @type {Row[]} */
  #rows = [];
  #total = 0;
  #ended = false;
  #frame = 0;
  #body;
  status = h("span", { class: "row muted" });

  /**
   * @param {Column[]} columns
   * @param {() => void} stop
   */
  constructor(columns, stop) {
    this.stop = button("Stop", stop);
    this.body = table(columns.map(({ name, type }) => [name, h("small", {}, type)]), []);
    this.#body = /** @type {HTMLElement} */ (this.body.querySelector("tbody"));
    this.#draw(LIVE_ROWS, badge("running", "good"));
  }

  /**
   * @param {Row[]} latest
   * @param {number} arrived more than the latest, if the server has left some out
   */
  add(latest, arrived) {
    this.#rows = [...this.#rows, ...latest].slice(-KEPT_ROWS);
    this.#total += arrived;
    // Once a frame at most: on a slow machine, drawing each batch would fall ever further behind.
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => {
      const following = this.body.scrollTop + this.body.clientHeight >= this.body.scrollHeight - 8;
      this.#draw(LIVE_ROWS, badge("running", "good"));
      if (following) this.body.scrollTop = this.body.scrollHeight;
    });
  }

  /** @param {string} state */
  end(state) {
    if (this.#ended) return;
    this.#ended = true;
    cancelAnimationFrame(this.#frame);
    this.stop.remove();
    this.#draw(KEPT_ROWS, badge(state));
    this.body.scrollTop = 0;
  }

  /**
   * @param {number} most
   * @param {Node} state
   */
  #draw(most, state) {
    const shown = this.#rows.slice(-most);
    const cell = (/** @type {string | null} */ text) => h("td", { class: text === null ? "null" : "data" }, visible(text ?? "null"));
    fill(this.#body, shown.map(({ cells, deleted }) => h("tr", { class: deleted && "deleted", title: deleted && "This row was deleted" }, cells.map(cell))));
    fill(this.status, shown.length < this.#total && `the last ${number(shown.length)} of `, count(this.#total, "row"), state);
  }
}
