import { fill, h, refill } from "../lib/dom.js";
import { go, href } from "../lib/route.js";
import { Sidebar } from "../lib/sidebar.js";
import { poll } from "../lib/timing.js";
import { attempt, button, empty, field, heading } from "../lib/widgets.js";
import { draftView } from "./draft.js";
import * as registry from "./registry.js";
import { levelSelect, subjectView } from "./subject.js";

/** @type {import("../pages.js").Open} */
export function open(root, signal) {
  const [settings, welcome] = [h("div", { class: "stack tight" }), h("div", { class: "centre" })];
  const sidebar = new Sidebar("subject", button("New", () => go("schemas", "", "new"), { "aria-label": "New subject" }), settings);
  const content = h("section", { class: "content" });

  async function refresh() {
    const subjects = await registry.subjects(signal);
    sidebar.list(subjects.map((name) => ({ name, href: href("schemas", name) })));
    fill(welcome, subjects.length
      ? empty("Choose a subject", "Read its versions, compare them, or try a change and see whether it is compatible.")
      : empty("No schemas yet", "Make one with New. A topic's values have the subject ", h("code", {}, "TOPIC-value"), "."));
  }
  root.append(sidebar.element, content);
  poll(signal, sidebar.errors, refresh, 5000);
  attempt(sidebar.errors, async () => fill(settings,
    field("Default compatibility", await levelSelect("", sidebar.errors)), h("a", { href: registry.EXPORT, download: "schemas.json" }, "Download all schemas")));

  return async ([subject, tab, version], signal) => {
    /** @param {...string} path */
    const changed = (...path) => {
      attempt(sidebar.errors, refresh);
      go("schemas", ...path);
    };
    sidebar.mark(href("schemas", subject ?? ""));
    if (subject) await attempt(content, async () => refill(content, await subjectView(subject, tab, Number(version), changed, signal)));
    else fill(content, tab === "new" ? [heading("New subject"), draftView("", null, changed, signal)] : welcome);
  };
}
