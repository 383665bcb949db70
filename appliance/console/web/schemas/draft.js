import { Refusal } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { Editor } from "../lib/editor.js";
import { afterPause } from "../lib/timing.js";
import { attempt, badge, button, facts, field, notice, select, spacer } from "../lib/widgets.js";
import { diffView } from "./diff.js";
import * as registry from "./registry.js";

/** The window's event for a change of any compatibility level, which outdates a verdict. */
export const LEVEL_CHANGE = "levelchange";

/** @type {Record<string, string>} */
const STARTERS = {
  AVRO: '{\n  "type": "record",\n  "name": "Order",\n  "fields": [\n    {"name": "id", "type": "int"}\n  ]\n}',
  JSON: '{\n  "type": "object",\n  "properties": {\n    "id": {"type": "integer"}\n  },\n  "additionalProperties": false\n}',
  PROTOBUF: 'syntax = "proto3";\n\nmessage Order {\n  int32 id = 1;\n}',
};

/**
 * An editor for a subject's next version, or for a new subject's first, with the registry's verdict as one types.
 * @param {string} subject "" for a new one
 * @param {registry.Version | null} latest
 * @param {import("./subject.js").Changed} changed
 * @param {AbortSignal} shown ends when the view leaves the page
 */
export function draftView(subject, latest, changed, shown) {
  const [verdict, diff, outcome] = [h("div", { class: "verdict stack" }), h("div"), h("div")];
  const check = afterPause((signal) => attempt(verdict, () => judge(signal)));
  const name = h("input", { name: "subject", value: subject, placeholder: "orders-value", oninput: check });
  const type = select([["AVRO", "Avro"], ["JSON", "JSON Schema"], ["PROTOBUF", "Protobuf"]], { name: "type", onchange: changeType }, latest?.schemaType);
  const text = latest ? registry.textOf(latest) : STARTERS.AVRO;
  const editor = new Editor({ label: "Schema", grammar: registry.grammarOf(latest ?? {}), text, onchange: check });
  const references = h("textarea", { "aria-label": "References", rows: 3, placeholder: "name subject version, one to a line", oninput: check },
    latest?.references?.map((r) => `${r.name} ${r.subject} ${r.version}`).join("\n"));

  const target = () => subject || name.value.trim();
  const draft = () => ({ schema: editor.text, schemaType: type.value, references: references.value.split("\n").filter((line) => line.trim()).map(readReference) });

  function changeType() {
    editor.grammar = registry.grammarOf({ schemaType: type.value });
    if (Object.values(STARTERS).includes(editor.text)) editor.replace(STARTERS[type.value]);
    type.focus();
    check();
  }

  /** @param {AbortSignal} [signal] */
  async function judge(signal) {
    fill(outcome);
    if (!target()) return fill(verdict, notice("", "Name the subject to have the schema checked as you type."));
    const unchanged = latest && registry.textOf(latest) === registry.textOf(draft());
    fill(diff, latest && !unchanged && diffView(latest, draft(), 2));
    if (unchanged) return fill(verdict, notice("", `This is version ${latest.version}. Change it to see whether the change is compatible.`));
    return fill(verdict, verdictView(await registry.check(target(), draft(), signal), latest !== null));
  }

  const register = () => attempt(outcome, async () => {
    if (!target()) throw new Error("Name the subject first.");
    try {
      await registry.register(target(), draft());
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409)) throw error;
      await judge();
      throw new Error("The registry refused it as incompatible, and nothing has changed.", { cause: error });
    }
    changed(target(), ...(latest ? ["history"] : []));
  });

  addEventListener(LEVEL_CHANGE, check, { signal: shown });
  attempt(verdict, judge);
  return h("div", { class: "halves" },
    h("div", { class: "stack" },
      !latest && h("div", { class: "pair" }, field("Subject", name), field("Type", type)),
      editor.element,
      h("details", { open: Boolean(references.value) }, h("summary", {}, "References"), references),
      h("div", { class: "row" }, spacer(), button("Register", register, { class: "primary" })),
      outcome),
    h("div", { class: "stack" }, verdict, diff));
}

/** @param {string} line */
function readReference(line) {
  const [, name, subject, version] = /^\s*(\S+)\s+(.+?)\s+(-?\d+)\s*$/.exec(line) ?? [];
  if (!name) throw new Error(`The reference "${line}" needs three parts: a name, a subject and a version number.`);
  return { name, subject, version: Number(version) };
}

/**
 * A brooklet explains its verdict. Another registry gives only messages.
 * @param {registry.Verdict} verdict
 * @param {boolean} evolving
 */
function verdictView({ is_compatible: compatible, messages = [], explanation }, evolving) {
  const level = explanation ? ` under ${explanation.level}` : "";
  if (compatible) return notice("good", h("strong", {}, evolving ? `Compatible${level}.` : "The registry would accept this schema."));
  if (!explanation?.problems) return notice("bad", h("strong", {}, "The registry would refuse this schema."), messages.map((message) => h("p", {}, message)));
  /** @type {Record<string, string>} */
  const directions = { BACKWARD: "The new schema cannot read old data", FORWARD: "The old schema cannot read new data" };
  return [
    notice("bad", h("strong", {}, `Not compatible${explanation.oldVersion ? ` with version ${explanation.oldVersion}` : ""}${level}.`), h("p", {}, explanation.upgrade)),
    ...explanation.problems.map((problem) => h("article", { class: "card stack tight" },
      h("div", { class: "row" }, h("h3", {}, directions[problem.direction ?? ""]), badge(problem.errorType, "bad")),
      facts([["Where", problem.path && h("code", {}, problem.path)], ["Why", problem.rule], ["Fix", problem.fix], ["Example", problem.example && h("code", {}, problem.example)]]))),
  ];
}
