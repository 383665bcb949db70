// Where a timeline's parts go. All lengths are in rem.
import { recordsAt } from "./report.js";

/** @import { Explained, Report } from "./report.js" */
/** @typedef {{record: Explained, label: string, x: number, y: number, width: number}} Chip x and y are its centre */

export const LANE = 2.1;
export const AXIS = 1.9;
const [TITLE, BETWEEN_INPUTS, MARGIN, LETTER, LONGEST_LABEL, MOST_EMPTY_LANES] = [1.9, 0.9, 1.2, 0.52, 10, 6];

/**
 * Gives each input a band with a lane for each partition. Of many partitions, only those with records get one.
 * @param {Report} report
 */
export function bandsOf({ inputs, records }) {
  let y = 0;
  return inputs.map((input) => {
    const all = Array.from({ length: input.partitions }, (_, partition) => partition);
    const partitions = all.filter((partition) => all.length <= MOST_EMPTY_LANES || records.some((r) => r.input === input.name && r.partition === partition));
    const top = y + TITLE;
    const bottom = top + partitions.length * LANE;
    y = bottom + BETWEEN_INPUTS;
    return { input, top, bottom, lanes: new Map(partitions.map((partition, i) => [partition, top + (i + 0.5) * LANE])) };
  });
}

/**
 * Places the records from left to right by time. A burst and an hour's silence must both be legible,
 * so the scale is not even: a gap grows with the logarithm of its time, and chips never overlap.
 * @param {Explained[]} records
 * @param {ReturnType<typeof bandsOf>} bands
 * @param {number} room the width to fill
 */
export function chipsOf(records, bands, room) {
  /** @type {Chip[]} */
  const chips = [];
  /** @type {Map<number, number>} */
  const laneEnds = new Map();
  for (const record of records.toSorted((a, b) => a.time - b.time)) {
    const letters = [...(record.joinKey ?? (record.cause === "null-key" ? null : record.key) ?? "null")];
    const label = letters.length > LONGEST_LABEL ? `…${letters.slice(1 - LONGEST_LABEL).join("")}` : letters.join("");
    // Korean letters, and most others past this one, are twice as wide.
    const width = Math.max(1.7, 0.9 + LETTER * label.replace(/[\u2e80-\uffff]/g, "..").length);
    const y = bands.find((band) => band.input.name === record.input)?.lanes.get(record.partition) ?? 0;
    const previous = chips.at(-1);
    const after = previous ? previous.x + 0.3 + 0.3 * Math.log10(1 + record.time - previous.record.time) : 0;
    const x = Math.max(after, (laneEnds.get(y) ?? MARGIN) + width / 2);
    laneEnds.set(y, x + width / 2 + 0.3);
    chips.push({ record, label, x, y, width });
  }
  const needed = Math.max(0, ...laneEnds.values()) + MARGIN;
  const stretch = Math.min(Math.max(room / needed, 1), 6);
  for (const chip of chips) chip.x *= stretch;
  return { chips, width: Math.max(room, needed) };
}

/**
 * Returns the newest records that fit a width together with their partners, so that no line leads out of sight.
 * It keeps at least the last one that was processed.
 * @param {Report} report
 * @param {ReturnType<typeof bandsOf>} bands
 * @param {number} room
 */
export function fitting(report, bands, room) {
  const kept = new Set();
  /** @type {Explained[]} */
  let fits = [];
  for (const record of report.records.toReversed()) {
    for (const needed of [record, ...recordsAt(report, record, [...(record.met ?? []), ...(record.near ?? [])])]) kept.add(needed);
    const more = report.records.filter((other) => kept.has(other));
    if (fits.some(({ outcome }) => outcome !== "pending") && chipsOf(more, bands, room).width > room) break;
    fits = more;
  }
  return fits;
}

/**
 * Returns the edges of what lies between two times: they enclose exactly the records of those times.
 * @param {Chip[]} chips
 * @param {{from: number, to: number}} times
 * @param {number} width of the timeline
 */
export function extentOf(chips, { from, to }, width) {
  const first = chips.findIndex((chip) => chip.record.time >= from);
  const last = chips.findLastIndex((chip) => chip.record.time <= to);
  return {
    left: first > 0 ? (chips[first - 1].x + chips[first].x) / 2 : 0,
    right: last < chips.length - 1 ? (chips[last].x + chips[last + 1].x) / 2 : width,
  };
}
