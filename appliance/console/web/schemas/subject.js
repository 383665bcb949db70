import { h } from "../lib/dom.js";
import { code } from "../lib/highlight.js";
import { go, href } from "../lib/route.js";
import { attempt, badge, button, dialog, field, heading, select, spacer, table, tabs } from "../lib/widgets.js";
import { diffView } from "./diff.js";
import { draftView, LEVEL_CHANGE } from "./draft.js";
import * as registry from "./registry.js";

/** @typedef {(...path: string[]) => void} Changed tells the page that the registry has changed, and where to go now */

/**
 * @param {string} subject
 * @param {string | undefined} tab
 * @param {number} wanted the version to show; without such a one, the latest
 * @param {Changed} changed
 * @param {AbortSignal} signal
 */
export async function subjectView(subject, tab, wanted, changed, signal) {
  const errors = h("div");
  const versions = await registry.versions(subject, signal);
  const shown = await registry.version(subject, versions.includes(wanted) ? wanted : versions[versions.length - 1], signal);
  const draft = tab === "evolve" ? draftView(subject, shown, changed, signal) : null;
  const level = await levelSelect(subject, errors);
  const address = (/** @type {string[]} */ ...path) => href("schemas", subject, ...path);
  const body = draft ?? (tab === "history" ? await historyView(subject, versions, shown, changed, signal) : schemaView(shown));
  signal.throwIfAborted();
  return [
    heading(subject, badge(shown.schemaType ?? "AVRO"), h("span", { class: "muted" }, `version ${shown.version} · id ${shown.id}`), spacer(),
      h("label", { class: "row muted" }, "Compatibility", level), button("Delete", () => deleteDialog(subject, null, () => changed()))),
    tabs([[address(), "Schema"], [address("history"), `History (${versions.length})`], [address("evolve"), "Evolve"]], tab ? address(tab) : address()),
    errors,
    body,
  ];
}

/**
 * Makes the control that sets the level of a subject, or for "" of the registry.
 * @param {string} subject
 * @param {HTMLElement} errors
 */
export async function levelSelect(subject, errors) {
  let level = await registry.level(subject);
  /** @type {[string, string][]} */
  const options = registry.LEVELS.map((name) => [name, name]);
  if (subject) options.unshift(["", "The default"]);
  const control = select(options, { name: subject ? "level" : "defaultLevel" }, level);
  control.addEventListener("change", async () => {
    const chosen = control.value;
    if (await attempt(errors, () => registry.setLevel(subject, chosen))) level = chosen;
    else control.value = level;
    dispatchEvent(new Event(LEVEL_CHANGE));
  });
  return control;
}

/** @param {registry.Version} version */
function schemaView(version) {
  const parsed = (version.schemaType ?? "AVRO") === "AVRO" ? JSON.parse(version.schema) : {};
  /** @type {{name: string, type: unknown, default?: unknown, doc?: string}[]} */
  const fields = parsed.fields ?? [];
  return h("div", { class: "halves" },
    code(registry.textOf(version), registry.grammarOf(version)),
    h("div", { class: "stack" },
      typeof parsed.doc === "string" && h("p", {}, parsed.doc),
      fields.length > 0 && table(["Field", "Type", "Default", "Doc"],
        fields.map((f) => [h("code", {}, f.name), typeName(f.type), h("code", {}, JSON.stringify(f.default)), String(f.doc ?? "")])),
      version.references?.length ? table(["Refers to", "Subject", "Version"],
        version.references.map((r) => [r.name, h("a", { href: href("schemas", r.subject, "history", String(r.version)) }, r.subject), r.version])) : null));
}

/**
 * @param {any} type an Avro type
 * @returns {string}
 */
function typeName(type) {
  if (typeof type === "string") return type;
  if (Array.isArray(type)) return type.map(typeName).join(" or ");
  if (type.items ?? type.values) return `${type.type} of ${typeName(type.items ?? type.values)}`;
  return type.logicalType ?? type.name ?? typeName(type.type);
}

/**
 * @param {string} subject
 * @param {number[]} versions
 * @param {registry.Version} shown
 * @param {Changed} changed
 * @param {AbortSignal} signal
 */
async function historyView(subject, versions, shown, changed, signal) {
  /** @type {[string, string][]} */
  const options = versions.map((number) => [String(number), String(number)]);
  const [diff, errors] = [h("div"), h("div")];
  const chosen = select(options, { name: "version", "data-key": "version", onchange: () => go("schemas", subject, "history", chosen.value) }, String(shown.version));
  const before = versions[versions.indexOf(shown.version) - 1] ?? shown.version;
  const base = select(options, { name: "base", onchange: () => attempt(errors, compare) }, String(before));
  const compare = async () => diff.replaceChildren(diffView(await registry.version(subject, Number(base.value), signal), shown));
  await compare();
  const afterDelete = () => (versions.length > 1 ? changed(subject, "history") : changed());
  return h("div", { class: "stack" },
    h("div", { class: "row ends" }, field("Version", chosen), field("Compared with", base), spacer(),
      button(`Delete version ${shown.version}`, () => deleteDialog(subject, shown.version, afterDelete))),
    errors, diff);
}

/**
 * @param {string} subject
 * @param {number | null} version
 * @param {() => void} done
 */
function deleteDialog(subject, version, done) {
  const permanent = h("input", { type: "checkbox" });
  const submit = () => registry.remove(subject, version, permanent.checked).then(done);
  dialog({ title: `Delete ${version === null ? "" : `version ${version} of `}${subject}?`, action: "Delete", danger: true, submit },
    h("p", {}, "It leaves the lists, but its schema ids keep working, so existing records can still be read."),
    h("label", { class: "row" }, permanent, "Delete permanently: records that use it may become unreadable"));
}
