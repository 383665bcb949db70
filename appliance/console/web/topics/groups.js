import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { poll } from "../lib/timing.js";
import { badge, empty, spacer, table } from "../lib/widgets.js";

/** @typedef {{topic: string, partition: number, committed: number, end: number, lag: number, client: string}} Position */
/** @typedef {{name: string, state: string, members: number, partitions: Position[]}} Group */

/**
 * Shows consumer groups with their lag.
 * @param {string} topic the one whose readers to show, or "" for all
 * @param {AbortSignal} signal
 */
export function groupsView(topic, signal) {
  const [errors, list] = [h("div"), h("div", { class: "stack" })];
  poll(signal, errors, async () => {
    /** @type {Group[]} */
    const all = await get("api/groups", signal);
    const groups = all
      .map((group) => ({ ...group, partitions: group.partitions.filter((position) => !topic || position.topic === topic) }))
      .filter((group) => !topic || group.partitions.length);
    fill(list, groups.length ? groups.map(card) : empty("No consumer groups", "A group shows here once one of its consumers joins or commits an offset."));
  }, 2000);
  return [errors, list];
}

/** @param {Group} group */
function card({ name, state, members, partitions }) {
  const lag = partitions.reduce((sum, position) => sum + Math.max(position.lag, 0), 0);
  const known = (/** @type {number} */ n) => (n < 0 ? "–" : number(n));
  return h("article", { class: "card stack" },
    h("div", { class: "row" }, h("h2", {}, name), badge(state), h("span", { class: "muted" }, count(members, "member")), spacer(),
      badge(lag ? `${number(lag)} behind` : "caught up", lag ? "warn" : "good")),
    table(["Topic", "Partition", "Committed", "Next offset", "Lag", "Client"],
      partitions.map((p) => [p.topic, p.partition, known(p.committed), known(p.end), known(p.lag), p.client])));
}
