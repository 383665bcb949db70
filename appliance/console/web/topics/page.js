import { get, send, url } from "../lib/api.js";
import { fill, h, refill } from "../lib/dom.js";
import { count, number, rate, short } from "../lib/format.js";
import { go, href } from "../lib/route.js";
import { Sidebar } from "../lib/sidebar.js";
import { poll, Rates } from "../lib/timing.js";
import { badge, button, dialog, empty, field, heading, spacer, table, tabs } from "../lib/widgets.js";
import { groupsView } from "./groups.js";
import { produceDialog } from "./produce.js";
import { RecordsView } from "./records.js";

/** @typedef {{partition: number, start: number, end: number}} Partition */
/** @typedef {{partitions: Partition[], sources: {name: string, table: boolean}[]}} Topic */

/** @type {import("../pages.js").Open} */
export function open(root, signal) {
  const internal = h("input", { type: "checkbox", onchange: () => refresh() });
  const sidebar = new Sidebar("topic", button("New", () => createDialog(refresh), { "aria-label": "New topic" }),
    h("label", { class: "row muted" }, internal, "Internal topics"), h("a", { href: href("topics", "", "groups") }, "All consumer groups"));
  const content = h("section", { class: "content" });
  const welcome = h("div", { class: "centre" });

  async function refresh() {
    /** @type {{name: string, records: number, internal: boolean}[]} */
    const all = await get("api/topics", signal);
    const topics = all.filter((topic) => internal.checked || !topic.internal);
    sidebar.list(topics.map(({ name, records }) => ({ name, href: href("topics", name), note: short(records) })));
    fill(welcome, topics.length
      ? empty("Choose a topic", "See its records as they arrive, write one, or check how far its readers are behind.")
      : empty("No topics yet", "Make one with New, or run ", h("code", {}, "brooklet demo"), " for live data to explore."));
  }
  root.append(sidebar.element, content);
  poll(signal, sidebar.errors, refresh, 2000);

  return ([name, tab], signal) => {
    sidebar.mark(name ? href("topics", name) : href("topics", "", tab ?? ""));
    if (name) refill(content, topicView(name, tab, signal));
    else fill(content, tab === "groups" ? [heading("Consumer groups"), groupsView("", signal)] : welcome);
  };
}

/** @param {() => Promise<void>} refresh */
function createDialog(refresh) {
  const name = h("input", { name: "name", required: true });
  const partitions = h("input", { name: "partitions", type: "number", min: 1, value: 3, required: true });
  const submit = async () => {
    await send("POST", "api/topics", { name: name.value.trim(), partitions: partitions.valueAsNumber });
    go("topics", name.value.trim());
    await refresh();
  };
  dialog({ title: "New topic", action: "Create", submit }, field("Name", name), field("Partitions", partitions));
}

/**
 * @param {string} name
 * @param {string | undefined} tab
 * @param {AbortSignal} signal
 */
function topicView(name, tab, signal) {
  const [summary, errors, partitions] = [h("span", { class: "row muted" }), h("div"), h("div", { class: "grow" })];
  const records = tab ? null : new RecordsView(name, signal);
  const rates = new Rates();
  poll(signal, errors, async () => {
    /** @type {Topic} */
    const topic = await get(url`api/topics/${name}`, signal);
    const held = topic.partitions.reduce((sum, { start, end }) => sum + end - start, 0);
    const perSecond = rates.of(name, topic.partitions.reduce((sum, { end }) => sum + end, 0));
    fill(summary, topic.sources.map((source) => badge(`${source.table ? "table" : "stream"} ${source.name}`)),
      [count(topic.partitions.length, "partition"), count(held, "record"), perSecond > 0 && rate(perSecond)].filter(Boolean).join(" · "));
    if (tab === "partitions") showPartitions(partitions, topic.partitions);
    await records?.follow(topic.partitions);
  }, 500);
  const address = (/** @type {string[]} */ ...path) => href("topics", name, ...path);
  return [
    heading(name, summary, spacer(), button("Produce", () => produceDialog(name, errors), { class: "primary" })),
    tabs([[address(), "Records"], [address("partitions"), "Partitions"], [address("groups"), "Groups"]], tab ? address(tab) : address()),
    errors,
    records?.element ?? (tab === "groups" ? groupsView(name, signal) : partitions),
  ];
}

/**
 * @param {HTMLElement} into
 * @param {Partition[]} partitions
 */
function showPartitions(into, partitions) {
  const max = Math.max(1, ...partitions.map(({ start, end }) => end - start));
  fill(into, table(["Partition", "First offset", "Next offset", "Records", "Share"], partitions.map(({ partition, start, end }) =>
    [partition, number(start), number(end), number(end - start), h("progress", { max, value: end - start, "aria-label": "Records, against the largest partition" })])));
}
