import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { poll } from "../lib/timing.js";
import { badge, empty, heading, notice, spacer, table } from "../lib/widgets.js";

/** @typedef {{id: number, state: string, worker_id: string, trace?: string}} Status */
/** @typedef {{name: string, type: string, class: string, status: Status, tasks: Status[]}} Connector */

/** @type {import("../pages.js").Open} */
export function open(root, signal) {
  const [errors, list] = [h("div"), h("div", { class: "stack" })];
  root.append(h("section", { class: "content" }, heading("Connectors"), errors, list));
  let shown = "";
  poll(signal, errors, async () => {
    /** @type {Connector[]} */
    const connectors = await get("api/connectors", signal);
    if (JSON.stringify(connectors) === shown) return; // a redraw would close an open trace
    shown = JSON.stringify(connectors);
    fill(list, connectors.length
      ? connectors.map(card)
      : empty("No connectors yet", "Make one with CREATE SOURCE CONNECTOR on the ", h("a", { href: href("sql") }, "SQL page"), "."));
  }, 2000);
}

/** @param {Status} status */
const stateBadge = ({ state }) => badge(state.toLowerCase(), state === "RUNNING" ? "good" : state === "FAILED" ? "bad" : "warn");

/**
 * Shows the deepest cause in a Java stack trace, and the rest on request.
 * @param {string} who
 * @param {Status} status
 */
function failure(who, { trace }) {
  if (!trace) return null;
  const lines = trace.split("\n");
  const cause = lines.findLast((line) => line.startsWith("Caused by: "))?.replace("Caused by: ", "") ?? lines[0];
  return notice("bad", h("strong", {}, `${who} failed: `), cause, h("details", {}, h("summary", {}, "Stack trace"), h("pre", { class: "code" }, trace)));
}

/** @param {Connector} connector */
const card = ({ name, type, class: className, status, tasks }) =>
  h("article", { class: "card stack" },
    h("div", { class: "row" }, h("h2", {}, name), badge(type), h("code", { class: "muted" }, className), spacer(), stateBadge(status)),
    tasks.length > 0 && table(["Task", "State", "Worker"], tasks.map((task) => [task.id, stateBadge(task), task.worker_id])),
    failure("The connector", status),
    tasks.map((task) => failure(`Task ${task.id}`, task)));
