import { send, url } from "../lib/api.js";
import { fill, h, refill } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { go, href } from "../lib/route.js";
import { afterPause, poll } from "../lib/timing.js";
import { attempt, badge, button, empty, notice, select, spacer } from "../lib/widgets.js";
import { isJoin, quote, refresh, run, session, toneOf } from "../sql/session.js";
import { explanation, legend, overview, state } from "./panels.js";
import { idOf, lastProcessed, recent, thorough } from "./report.js";
import { Timeline } from "./timeline.js";

/** @import { Explained, Report } from "./report.js" */

/** @type {import("../pages.js").Open} */
export function open(root) {
  return ([id], signal) => {
    const [errors, content] = [h("div"), h("div", { class: "stack grow" })];
    fill(root, h("section", { class: "content" }, errors, content));
    /** @type {JoinView | undefined} */
    let view;
    poll(signal, errors, async () => {
      const joins = (await refresh(signal)).queries.filter(isJoin);
      const query = joins.find((join) => join.id === (view?.id ?? id)) ?? joins[0];
      if (query?.id !== view?.id || !content.firstChild) {
        view = query && new JoinView(query.id, signal);
        fill(content, view?.element ?? h("div", { class: "centre" },
          empty("No join is running", "Create a stream or table from a JOIN on the ", h("a", { href: href("sql") }, "SQL page"), ", whose Example has one.")));
      }
      await view?.update();
    });
  };
}

/** One query: its controls, its timeline, and the panels beside that. */
class JoinView {
  /** @type {Report | undefined} */
  #report;
  /** @type {Explained | undefined} */
  #chosen;
  /** @type {string[]} */
  #notes = [];
  /** @type {{id: string, report: Promise<Report>} | undefined} the last long search, which a new report does not repeat */
  #traced;
  #reported = ""; // how things stood at the last report
  /** @type {Promise<unknown>} */
  #updates = Promise.resolve();
  #signal;
  #timeline;
  #picker = h("span");
  #status = h("span", { class: "row muted" });
  #errors = h("div");
  #held = h("span", { class: "badge warn", hidden: true }, "held for the chosen record");
  #described = h("span", { class: "described" });
  #legend = h("div", { class: "row legend muted" });
  #state = h("div", { class: "halves" });
  #detail = h("aside", { class: "detail stack", "aria-label": "The chosen record", "aria-live": "polite" });
  #key = h("input", { type: "search", placeholder: "Only this key", "aria-label": "Only this key", oninput: afterPause(() => this.#act(async () => {})) });
  #toggle = button("Pause", () => this.#act(() => this.#pauseOrResume()));
  #step = button("Step", () => this.#act(() => this.#stepOnce()), { class: "primary", title: "Process one record of a paused query" });

  /**
   * @param {string} id
   * @param {AbortSignal} signal
   */
  constructor(id, signal) {
    this.id = id;
    this.#signal = signal;
    this.#timeline = new Timeline((record) => this.#choose(record), signal);
    this.element = [
      h("div", { class: "heading" }, this.#picker, this.#status, spacer(), this.#key, this.#toggle, this.#step),
      this.#errors,
      h("div", { class: "join grow" },
        h("div", { class: "stack" }, h("div", { class: "heading" }, this.#described, this.#held, spacer(), this.#legend), this.#timeline.element, this.#state), this.#detail),
    ];
  }

  get #query() {
    return session.pipeline.queries.find((query) => query.id === this.id);
  }

  /**
   * Shows the pipeline's latest figures, and gets a new report if they have moved.
   * Updates take turns, so that a poll cannot overtake the one that a step waits for.
   * @param {boolean} [moved] whatever the figures say
   */
  update(moved = false) {
    const turn = this.#updates.then(() => this.#update(moved));
    this.#updates = turn.catch(() => {}); // the caller shows it
    return turn;
  }

  /** @param {boolean} moved */
  async #update(moved) {
    const query = this.#query;
    if (!query) return;
    const joins = session.pipeline.queries.filter(isJoin).map((join) => join.id);
    if (this.#picker.textContent !== joins.join("")) {
      fill(this.#picker, select(joins.map((id) => [id, id]), { class: "title", "aria-label": "Query", onchange: (event) => go("joins", event.target.value) }, this.id));
    }
    fill(this.#status, badge(query.state.toLowerCase(), toneOf(query)), query.error ??
      Object.entries({ read: query.read, matched: query.matched, missed: query.missed, written: query.written }).map(([name, n]) => `${number(n)} ${name}`).join(" · "));
    this.#toggle.textContent = query.state === "PAUSED" ? "Resume" : "Pause";
    this.#step.disabled = query.state !== "PAUSED";

    const standing = JSON.stringify([this.#key.value, query.read, session.pipeline.sources.filter(({ name }) => query.sources.includes(name))]);
    if ((standing === this.#reported && !moved) || (this.#chosen && !this.#held.hidden)) return;
    const report = await recent(this.id, this.#key.value.trim(), this.#signal);
    const byId = new Map(report.records.map((record) => [idOf(record), record]));
    // While a record is chosen the picture may grow, but nothing leaves it.
    this.#held.hidden = !this.#chosen || Boolean(this.#report?.records.every((record) => byId.has(idOf(record))));
    if (!this.#held.hidden) return;
    [this.#report, this.#reported] = [report, standing];
    this.#choose(this.#chosen && byId.get(idOf(this.#chosen)));
  }

  /**
   * Does what a control asks, and shows the result at once.
   * @param {() => Promise<unknown>} action
   */
  #act(action) {
    return attempt(this.#errors, async () => {
      fill(this.#errors);
      this.#choose(undefined);
      const stepped = await action();
      await refresh(this.#signal);
      await this.update(true);
      if (stepped && this.#report) this.#choose(lastProcessed(this.#report));
    });
  }

  async #pauseOrResume() {
    const sql = `${this.#query?.state === "PAUSED" ? "RESUME" : "PAUSE"} ${quote(this.id)};`;
    for await (const { mistake } of run({ sql, start: 0, end: sql.length })) if (mistake) throw new Error(mistake.message);
  }

  async #stepOnce() {
    const stepped = await send("POST", url`api/joins/${this.id}/step`);
    if (!stepped) fill(this.#errors, notice("", "No record is waiting. Write one to an input, then step again."));
    return stepped;
  }

  /** @param {Explained | undefined} record */
  #choose(record) {
    [this.#chosen, this.#notes] = [record, []];
    if (!record) this.#held.hidden = true;
    this.#draw();
    if (record?.outcome === "untraced") attempt(this.#errors, () => this.#trace(record));
  }

  /** @param {Explained} record */
  async #trace(record) {
    if (this.#traced?.id !== idOf(record)) this.#traced = { id: idOf(record), report: thorough(this.id, record, this.#signal) };
    const { records, notes } = await this.#traced.report;
    Object.assign(record, records.find((traced) => idOf(traced) === idOf(record)));
    if (record === this.#chosen) this.#notes = notes;
    this.#draw();
  }

  #draw() {
    const [report, chosen] = [this.#report, this.#chosen];
    if (!report) return;
    const choose = (/** @type {Explained | undefined} */ record) => this.#choose(record);
    fill(this.#described, report.joins.map((join) => h("div", {}, `${join.type} ${join.kind} join on `, h("code", {}, join.on))));
    fill(this.#legend, report.records.length ? legend(report) : `No records ${this.#key.value.trim() ? "have this key" : "yet"}.`);
    fill(this.#state, state(report, chosen));
    refill(this.#detail, ...(chosen ? explanation(report, chosen, this.#notes, choose) : overview(report, choose)));
    this.#timeline.show(report, chosen);
  }
}
