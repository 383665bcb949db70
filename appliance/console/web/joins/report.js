// The engine's report on a join, and what the view reads from it.
import { get, url } from "../lib/api.js";

/** @typedef {{topic: string, partition: number, offset: number}} Place */
/**
 * @typedef {object} Fate
 * @property {string} input
 * @property {number} time
 * @property {string | null} key
 * @property {string | null} value
 * @property {string | null} joinKey
 * @property {"matched" | "missed" | "dropped" | "stored" | "pending" | "untraced"} outcome
 * @property {string} [cause]
 * @property {string} message
 * @property {string[]} [rows]
 * @property {number} rowCount
 * @property {Place[]} [met]
 * @property {Place[]} [near]
 */
/** @typedef {Place & Fate} Explained */
/** @typedef {{name: string, topic: string, table: boolean, partitions: number, partial?: boolean}} Input */
/** @typedef {{before: number, after: number, grace: number, streamTimes: Record<string, number>}} JoinWindow */
/** @typedef {{kind: string, type: string, left: string, right: string, on: string, window?: JoinWindow}} Join */
/**
 * @typedef {object} Report
 * @property {Input[]} inputs from left to right
 * @property {Join[]} joins the first joins two inputs, and each further one the next input
 * @property {Explained[]} records in the order of processing
 * @property {{cause: string, message: string}[]} findings
 * @property {string[]} notes
 */

/**
 * @param {string} address
 * @param {AbortSignal} signal
 * @returns {Promise<Report>}
 */
const fetchReport = async (address, signal) => ({ joins: [], records: [], findings: [], notes: [], ...(await get(address, signal)) });

/**
 * Reports on the newest records, or on those of one key.
 * @param {string} query
 * @param {string} key
 * @param {AbortSignal} signal
 */
export async function recent(query, key, signal) {
  const report = await fetchReport(url`api/joins/${query}?key=${key}`, signal);
  // Where the short search did not cover an input that the join stores, the query may have found more there.
  const unsearched = report.inputs.filter((input) => input.partial && (input.table || report.joins.some((join) => join.window)));
  report.records = report.records.map((record) => (record.outcome === "missed" && unsearched.some((input) => input.name !== record.input)
    ? { ...record, outcome: "untraced", cause: undefined, message: "Searching the older records…" }
    : record));
  return report;
}

/**
 * Reports on one record, after a long search.
 * @param {string} query
 * @param {Place} place
 * @param {AbortSignal} signal
 */
export const thorough = (query, { topic, partition, offset }, signal) =>
  fetchReport(url`api/joins/${query}?record=${JSON.stringify({ topic, partition, offset })}`, signal);

/** @param {Place} place */
export const placeName = ({ topic, partition, offset }) => `${topic}[${partition}]@${offset}`;

/**
 * Two inputs may read one topic, so a place alone does not name a record.
 * @param {Explained} record
 */
export const idOf = (record) => `${record.input} ${placeName(record)}`;

/**
 * Returns the listed records that lie at these places, in another input than `record`'s.
 * @param {Report} report
 * @param {Explained} record
 * @param {Place[]} [places]
 */
export const recordsAt = (report, record, places = []) =>
  report.records.filter((other) => other.input !== record.input &&
    places.some(({ topic, partition, offset }) => offset === other.offset && partition === other.partition && topic === other.topic));

/** @param {Report} report */
export const lastProcessed = (report) => report.records.findLast((record) => record.outcome !== "pending");

/**
 * Returns the times between which a record meets those of the other side, and the inputs of that side.
 * @param {Report} report
 * @param {Explained} record
 */
export function windowOf({ inputs, joins }, record) {
  const position = inputs.findIndex((input) => input.name === record.input);
  const { window } = joins[Math.max(position - 1, 0)] ?? {};
  if (!window) return null;
  return position === 0
    ? { from: record.time - window.before, to: record.time + window.after, inputs: inputs.slice(1, 2), window }
    : { from: record.time - window.after, to: record.time + window.before, inputs: inputs.slice(0, position), window };
}

/**
 * Returns a table's rows once a record was processed, as far as the listed records tell, the newest first.
 * @param {Report} report
 * @param {Input} table
 * @param {Explained | undefined} last
 */
export function rowsOf(report, table, last) {
  /** @type {Map<string | null, Explained>} */
  const rows = new Map();
  for (const record of report.records.slice(0, last ? report.records.indexOf(last) + 1 : 0)) {
    const skipped = record.outcome === "pending" || (record.outcome === "dropped" && record.cause !== "filtered" && !(record.cause === "null-key" && record.key !== null));
    if (record.input !== table.name || skipped) continue;
    rows.delete(record.key);
    if (record.value !== null) rows.set(record.key, record);
  }
  return [...rows.values()].reverse();
}
