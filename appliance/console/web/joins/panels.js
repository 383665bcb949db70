// What stands beside a timeline: the chosen record, and the table's state or the window.
import { h } from "../lib/dom.js";
import { count, duration, number, pretty, time, visible } from "../lib/format.js";
import { code, colour, json } from "../lib/highlight.js";
import { badge, button, facts, notice, spacer, table } from "../lib/widgets.js";
import { lastProcessed, placeName, recordsAt, rowsOf, windowOf } from "./report.js";

/** @import { Explained, Report } from "./report.js" */
/** @typedef {(record: Explained | undefined) => void} Choose */

const OUTCOMES = { matched: "met a partner", missed: "missed", dropped: "dropped", stored: "table row", pending: "not read yet", untraced: "probably missed" };

/** @param {Report} report */
export const legend = (report) =>
  Object.entries(OUTCOMES)
    .filter(([outcome]) => report.records.some((record) => record.outcome === outcome))
    .map(([outcome, meaning]) => h("span", { class: "row" }, h("span", { class: `swatch ${outcome}` }), meaning));

/**
 * Counts the causes on the timeline. Each leads to its newest record.
 * @param {Report} report
 * @param {Choose} choose
 */
export function overview(report, choose) {
  const causes = [...new Set(report.records.flatMap((record) => record.cause ?? []))];
  return [
    h("h2", {}, "Why did a record miss?"),
    h("p", { class: "muted" }, "Choose one on the timeline to see what it met, or why it met nothing."),
    causes.map((cause) => {
      const records = report.records.filter((record) => record.cause === cause);
      return h("div", { class: "row" }, button(cause, () => choose(records.at(-1)), { "data-key": cause }), h("span", { class: "muted" }, count(records.length, "record")));
    }),
    report.findings.map(({ cause, message }) => notice("warn", h("strong", {}, cause), h("p", {}, visible(message)))),
  ];
}

/**
 * @param {Report} report
 * @param {Explained} record
 * @param {string[]} notes where the answer rests on a part of the topics
 * @param {Choose} choose
 */
export function explanation(report, record, notes, choose) {
  /** @param {import("./report.js").Place[]} [places] */
  const partners = (places) => places && h("div", { class: "partners" }, places.map((place) => {
    const [listed] = recordsAt(report, record, [place]);
    return listed ? button(placeName(place), () => choose(listed)) : h("code", {}, placeName(place));
  }));
  const message = visible(record.message);
  return [
    h("div", { class: "row" }, h("h2", {}, placeName(record)), spacer(), button("Close", () => choose(undefined), { class: "quiet", "data-key": "close" })),
    notice(record.cause ? "bad" : record.outcome === "matched" ? "good" : "",
      h("strong", {}, record.cause ?? record.outcome), h("p", {}, message.charAt(0).toUpperCase() + message.slice(1))),
    notes.map((note) => h("p", { class: "muted" }, `Note: ${note}.`)),
    facts([["Time", time(record.time)], ["Key", data(record.key)], ["Joined on", record.joinKey !== record.key && data(record.joinKey)],
      ["Value", data(record.value && pretty(record.value, Infinity))], ["Met", partners(record.met)], ["Nearest", partners(record.near)]]),
    record.rows && h("section", { class: "stack tight" },
      h("h3", {}, `It is part of ${count(record.rowCount, "result")}`), record.rows.map((row) => code(visible(pretty(row, 36)), json))),
  ];
}

/** @param {string | null} text */
const data = (text) => (text === null ? h("span", { class: "null" }, "null") : h("code", {}, colour(visible(text), json)));

/**
 * Shows what the join holds at the chosen record, or else now.
 * @param {Report} report
 * @param {Explained | undefined} chosen
 */
export function state(report, chosen) {
  const last = chosen && chosen.outcome !== "pending" ? chosen : lastProcessed(report);
  const met = chosen ? recordsAt(report, chosen, chosen.met) : [];
  const tables = report.inputs.filter((input) => input.table).map((input) => {
    const rows = rowsOf(report, input, last);
    return h("section", { class: "stack tight" },
      h("h3", {}, `${input.name} ${last === chosen && last ? `at ${placeName(last)}` : "now"}`, h("small", {}, "the rows that the timeline's records give")),
      rows.length
        ? table(["Key", "Value", "Since"], rows.map((row) => [[data(row.key), met.includes(row) && badge("met", "good")], data(row.value), h("span", { class: "muted" }, time(row.time))]))
        : h("p", { class: "muted" }, "No rows."));
  });
  const focus = chosen ?? last;
  const reach = focus && windowOf(report, focus);
  return [
    reach && h("section", { class: "stack tight" },
      h("h3", {}, `The window of ${placeName(focus)}`, h("small", {}, "shaded on the timeline")),
      h("div", { class: "card" }, facts([
        ["From", `${time(reach.from)} (${duration(focus.time - reach.from)} before)`],
        ["To", `${time(reach.to)} (${duration(reach.to - focus.time)} after)`],
        ["Grace", duration(reach.window.grace)],
        ["Stream time", Object.entries(reach.window.streamTimes).map(([partition, latest]) => h("div", {}, `${time(latest)} in partition ${number(Number(partition))}`))],
      ]))),
    ...tables,
  ];
}
