import { get, send, url } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { Editor } from "../lib/editor.js";
import { json } from "../lib/highlight.js";
import { attempt, dialog, field, notice, select } from "../lib/widgets.js";

/** @type {[string, string][]} */
const ENCODINGS = [
  ["text", "text"], ["json", "JSON"], ["schema", "the subject's schema"],
  ["int", "INT"], ["bigint", "BIGINT"], ["double", "DOUBLE"], ["null", "null"],
];

/**
 * What was last written to each topic, which the next record often resembles.
 * @type {Map<string, Record<"key" | "value", {encoding: string, text: string}>>}
 */
const written = new Map();

/**
 * Asks for a record, writes it, and says in `outcome` where it went.
 * @param {string} topic
 * @param {HTMLElement} outcome
 */
export const produceDialog = (topic, outcome) => attempt(outcome, async () => {
  const suggested = await get(url`api/topics/${topic}/encodings`);
  const last = written.get(topic);
  const key = h("input", { name: "key", placeholder: "none", value: last?.key.text });
  const keyAs = select(ENCODINGS, { name: "keyAs" }, last?.key.encoding ?? suggested.key);
  const value = new Editor({ label: "Value", grammar: json, text: last?.value.text, placeholder: '{"name": "Mina"}' });
  const valueAs = select(ENCODINGS, { name: "valueAs" }, last?.value.encoding ?? suggested.value);
  const headers = h("textarea", { name: "headers", rows: 2, placeholder: "name=value, one to a line" });
  const partition = h("input", { name: "partition", type: "number", min: 0, placeholder: "by key" });
  const timestamp = h("input", { name: "timestamp", placeholder: "now" });

  async function submit() {
    const record = { key: { encoding: keyAs.value, text: key.value }, value: { encoding: valueAs.value, text: value.text } };
    const placed = await send("POST", url`api/topics/${topic}/records`, {
      ...record,
      key: key.value ? record.key : { encoding: "null" },
      headers: headers.value.split("\n").filter((line) => line.trim()).map(readHeader),
      partition: partition.value ? partition.valueAsNumber : null,
      timestamp: readTime(timestamp.value.trim()),
    });
    written.set(topic, record);
    fill(outcome, notice("good", `Written to partition ${placed.partition} at offset ${placed.offset}.`));
  }
  dialog({ title: `Produce to ${topic}`, action: "Write", submit },
    h("div", { class: "pair" }, field("Key", key), field("Write the key as", keyAs)),
    h("div", { class: "pair" }, field("Value", value.element), h("div", { class: "stack" }, field("Write the value as", valueAs), field("Partition", partition))),
    h("div", { class: "pair" }, field("Headers", headers), field("Time, in UTC or epoch milliseconds", timestamp)));
});

/** @param {string} line */
function readHeader(line) {
  const at = line.indexOf("=");
  if (at < 0) throw new Error(`The header "${line}" has no "=": write name=value.`);
  return { key: line.slice(0, at).trim(), value: line.slice(at + 1).trim() };
}

/** @param {string} text */
function readTime(text) {
  if (!text) return null;
  if (/^\d{1,15}$/.test(text)) return Number(text);
  const [, date, clock = "00:00", zone = "Z"] = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+) ?(Z|[+-]\d\d:\d\d)?)?$/i.exec(text) ?? [];
  const milliseconds = Date.parse(`${date}T${clock}${zone}`);
  // Date.parse takes 30 February for a day in March.
  if (milliseconds >= 0 && new Date(date).toISOString().startsWith(date)) return milliseconds;
  throw new Error(`"${text}" is not a time: write 2026-03-01 09:30:00, or epoch milliseconds.`);
}
