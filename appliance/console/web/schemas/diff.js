import { h } from "../lib/dom.js";
import { colour } from "../lib/highlight.js";
import { grammarOf, textOf } from "./registry.js";

/** @import { Schema } from "./registry.js" */
/** @typedef {["div" | "del" | "ins", string]} Line */

/** The most pairs of lines that are compared. Beyond it, the part that differs shows as replaced whole. */
const MAX_PAIRS = 4_000_000;

/**
 * @param {Schema} before
 * @param {Schema} after
 * @param {number} [context] how many kept lines to show around a change; by default, all
 */
export function diffView(before, after, context) {
  const lines = diff(textOf(before).split("\n"), textOf(after).split("\n"));
  const shown = lines.map((_, i) => context === undefined || lines.slice(Math.max(i - context, 0), i + context + 1).some(([tag]) => tag !== "div"));
  return h("div", { class: "code diff" }, lines.map(([tag, text], i) =>
    (shown[i] ? h(tag, {}, colour(text || " ", grammarOf(after))) : (i === 0 || shown[i - 1]) && h("div", { class: "muted" }, "⋯"))));
}

/**
 * Keeps a longest common subsequence of the lines. A line that only gained or lost its comma counts as kept.
 * @param {string[]} before
 * @param {string[]} after
 * @returns {Line[]}
 */
function diff(before, after) {
  const [a, b] = [before, after].map((lines) => lines.map((line) => line.replace(/,$/, "")));
  let [start, endA, endB] = [0, a.length, b.length];
  while (start < endA && start < endB && a[start] === b[start]) start++;
  while (start < endA && start < endB && a[endA - 1] === b[endB - 1]) [endA, endB] = [endA - 1, endB - 1];

  // lengths[cell(i, j)] is that of the longest subsequence common to a from i and b from j.
  const width = endB - start + 1;
  const cell = (/** @type {number} */ i, /** @type {number} */ j) => (i - start) * width + j - start;
  const lengths = new Uint16Array(cell(endA, endB) < MAX_PAIRS ? cell(endA, endB) + 1 : 0);
  for (let i = endA - 1; i >= start && lengths.length; i--) {
    for (let j = endB - 1; j >= start; j--) {
      lengths[cell(i, j)] = a[i] === b[j] ? lengths[cell(i + 1, j + 1)] + 1 : Math.max(lengths[cell(i + 1, j)], lengths[cell(i, j + 1)]);
    }
  }

  /** @type {Line[]} */
  const lines = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (j < start || (i >= endA && j >= endB) || (i < endA && j < endB && a[i] === b[j])) {
      lines.push(["div", after[j]]);
      [i, j] = [i + 1, j + 1];
    } else if (j < endB && (i >= endA || lengths[cell(i, j + 1)] > lengths[cell(i + 1, j)])) lines.push(["ins", after[j++]]);
    else lines.push(["del", before[i++]]);
  }
  return lines;
}
