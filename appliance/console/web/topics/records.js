import { get, url } from "../lib/api.js";
import { arrowKeys, fill, h, refill } from "../lib/dom.js";
import { count, hexDump, number, pretty, time, visible } from "../lib/format.js";
import { code, colour, json } from "../lib/highlight.js";
import { attempt, badge, button, empty, facts, select, spacer } from "../lib/widgets.js";

/** @typedef {{format: string, text: string, schemaId?: number, size: number, raw: string | null}} Datum */
/**
 * @typedef {object} KafkaRecord
 * @property {number} partition
 * @property {number} offset
 * @property {number} timestamp
 * @property {boolean} appendTime
 * @property {number} [windowStart]
 * @property {Datum} key
 * @property {Datum} value
 * @property {{key: string, value: Datum}[]} headers
 * @property {number} moreHeaders
 */
/** @typedef {Record<string, number>} Cursor */
/** @typedef {{records: KafkaRecord[], older: Cursor | null, newer: Cursor | null}} Page */

/** The characters of a key or value that its line in the table gets. */
const EXCERPT = 240;

/** One page of a topic's records, beside the one that is chosen. While it is live, the page is the newest. */
export class RecordsView {
  #topic;
  #signal;
  /** @type {Page} */
  #page = { records: [], older: null, newer: null };
  #ends = "";
  #requests = 0;
  #errors = h("div");
  #rows = h("tbody");
  #nothing = h("div");
  #detail = h("aside", { class: "detail stack", "aria-label": "The chosen record", hidden: true });
  /** @type {HTMLInputElement} */
  #live = h("input", { type: "checkbox", checked: true, onchange: () => this.#live.checked && this.#turn("older") });
  #partition = select([["", "All partitions"]], { "aria-label": "Partition", onchange: () => this.#turn("older") });
  #offset = h("input", { type: "number", min: 0, placeholder: "Go to offset", "aria-label": "Go to offset", onchange: () => this.#seek() });
  #older = button("Older", () => this.#turn("older", this.#page.older));
  #newer = button("Newer", () => this.#turn("newer", this.#page.newer));

  /**
   * @param {string} topic
   * @param {AbortSignal} signal
   */
  constructor(topic, signal) {
    this.#topic = topic;
    this.#signal = signal;
    const headings = ["Partition", "Offset", "Time (UTC)", "Key", "Value"].map((title) => h("th", { scope: "col" }, title));
    this.element = h("div", { class: "stack grow" },
      h("div", { class: "row" }, this.#partition, this.#offset, h("label", { class: "row" }, this.#live, "Live"), spacer(),
        this.#newer, this.#older, button("Oldest", () => this.#turn("newer"))),
      this.#errors,
      h("div", { class: "records grow" },
        h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, headings)), this.#rows), this.#nothing), this.#detail));
    arrowKeys(this.#rows, "tr");
  }

  /**
   * Hears where the topic ends now, and shows the newest page if it is live and they have moved.
   * @param {import("./page.js").Partition[]} partitions
   */
  async follow(partitions) {
    const added = partitions.slice(this.#partition.length - 1);
    this.#partition.append(...added.map(({ partition }) => h("option", { value: partition }, `Partition ${partition}`)));
    const ends = JSON.stringify(partitions);
    if (!this.#live.checked || ends === this.#ends) return;
    await this.#load("older");
    this.#ends = ends;
  }

  #seek() {
    const partitions = [...this.#partition.options].slice(1);
    if (this.#offset.value) this.#turn("newer", Object.fromEntries(partitions.map(({ value }) => [value, this.#offset.valueAsNumber])));
  }

  /**
   * @param {"older" | "newer"} direction
   * @param {Cursor | null} [from] by default, the far end of the topic
   */
  #turn(direction, from) {
    this.#live.checked = direction === "older" && !from;
    return attempt(this.#errors, () => this.#load(direction, from));
  }

  /**
   * @param {"older" | "newer"} direction
   * @param {Cursor | null} [from]
   */
  async #load(direction, from) {
    const request = ++this.#requests;
    const query = url`direction=${direction}&partition=${this.#partition.value}&from=${from ? JSON.stringify(from) : ""}`;
    /** @type {Page} */
    const page = await get(`${url`api/topics/${this.#topic}/records`}?${query}`, this.#signal);
    if (request !== this.#requests) return;
    this.#page = page;
    [this.#older.disabled, this.#newer.disabled] = [!page.older, !page.newer];
    refill(this.#rows, page.records.map((record, i) => this.#row(record, i === 0)));
    // Reading goes on from the record beside the cursor.
    if (!this.#live.checked) (direction === "newer" ? this.#rows.lastElementChild : this.#rows.firstElementChild)?.scrollIntoView({ block: "end" });
    fill(this.#nothing, !page.records.length && (page.older || page.newer
      ? empty("No records at these offsets", "Try Older or Newer.")
      : empty("No records yet", "Write one with Produce, or with any Kafka client. It shows here as it arrives.")));
  }

  /**
   * @param {KafkaRecord} record
   * @param {boolean} first
   */
  #row(record, first) {
    const choose = () => {
      // The rows hold still while one is read, and an answer that is on its way is dropped.
      this.#live.checked = false;
      this.#requests++;
      for (const other of this.#rows.rows) other.classList.toggle("chosen", other === row);
      const close = () => {
        this.#detail.hidden = true;
        row.classList.remove("chosen");
        row.focus();
      };
      fill(this.#detail, h("div", { class: "row" }, h("h2", {}, `Partition ${record.partition}, offset ${number(record.offset)}`), spacer(),
        button("Close", close, { class: "quiet" })), recordDetail(record)).hidden = false;
    };
    const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && choose();
    const row = h("tr", { tabindex: first ? 0 : -1, "data-key": `${record.partition}/${record.offset}`, onclick: choose, onkeydown },
      h("td", {}, record.partition), h("td", {}, number(record.offset)), h("td", { class: "muted" }, time(record.timestamp)),
      h("td", { class: "data" }, excerpt(record.key)), h("td", { class: "data" }, excerpt(record.value)));
    return row;
  }
}

/** @param {Datum} datum */
const excerpt = ({ text, size }) => (size < 0 ? h("span", { class: "null" }, text) : colour(visible(text.slice(0, EXCERPT)), json));

/** @param {KafkaRecord} record */
function recordDetail(record) {
  return [
    facts([
      [record.appendTime ? "LogAppendTime" : "CreateTime", `${time(record.timestamp)} (${record.timestamp})`],
      ["Window start", record.windowStart !== undefined && time(record.windowStart)],
    ]),
    datumDetail("Key", record.key),
    datumDetail("Value", record.value),
    record.headers.length > 0 && h("section", { class: "stack tight" },
      h("h3", {}, "Headers"),
      facts(record.headers.map(({ key, value }) => [visible(key), h("code", {}, visible(value.text))])),
      record.moreHeaders > 0 && h("p", { class: "muted" }, `and ${number(record.moreHeaders)} more`)),
  ];
}

/**
 * @param {string} title
 * @param {Datum} datum
 */
function datumDetail(title, { format, text, schemaId, size, raw }) {
  return h("section", { class: "stack tight" },
    h("div", { class: "row" }, h("h3", {}, title), format && badge(format), schemaId !== undefined && badge(`schema id ${schemaId}`)),
    size < 0 ? h("p", { class: "null" }, text) : [
      code(visible(format === "KAFKA_STRING" ? text : pretty(text, 40)), json),
      h("details", {}, h("summary", {}, `Raw: ${count(size, "byte")}`),
        h("pre", { class: "code" }, hexDump(raw ?? ""), atob(raw ?? "").length < size && "\n…")),
    ]);
}
