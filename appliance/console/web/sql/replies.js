// Shows the replies of ksqlDB's HTTP interface.
import { h } from "../lib/dom.js";
import { facts, notice, table } from "../lib/widgets.js";

/** @typedef {{type: string, fields?: Field[], memberSchema?: Type, parameters?: {precision: number, scale: number}}} Type */
/** @typedef {{name: string, schema: Type, type?: string}} Field */

/** @param {any} reply */
export function replyView(reply) {
  if (reply["@type"] === "warning_entity") return notice("warn", reply.message);
  if (reply.commandStatus) return h("p", { class: "muted" }, reply.commandStatus.message);
  const content = Object.entries(reply).filter(([name]) => !["@type", "statementText", "warnings"].includes(name));
  return h("div", { class: "stack tight" }, content.length === 1 ? valueView(content[0][1]) || "None." : valueView(Object.fromEntries(content)));
}

/**
 * Lays out any reply by its shape: a list of flat objects is a table, and an object a list of facts.
 * @param {any} value
 * @returns {Node | string}
 */
function valueView(value) {
  if (value === null || value === undefined) return "";
  if (typeof value !== "object") return String(value).includes("\n") ? h("pre", { class: "code" }, value) : String(value);
  if (value.memberSchema !== undefined) return typeName(value);
  if (!Array.isArray(value)) return Object.keys(value).length ? facts(Object.entries(value).map(([name, inner]) => [title(name), valueView(inner)])) : "";
  if (value.every((item) => typeof item !== "object")) return value.join(", ");
  if (value.some((item) => item.fields)) return h("div", { class: "stack" }, value.map(valueView));
  const names = [...new Set(value.flatMap(Object.keys))].filter((name) => name !== "statusCount"); // it repeats the state
  return table(names.map(title), value.map((item) => names.map((name) => valueView(item[name]))));
}

/**
 * Turns a name such as keyFormat into words, and leaves a user's own names alone.
 * @param {string} name
 */
const title = (name) => (/^[a-z][a-zA-Z]*$/.test(name) ? name[0].toUpperCase() + name.slice(1).replace(/[A-Z]/g, (c) => ` ${c.toLowerCase()}`) : name);

/**
 * @param {Type} type
 * @returns {string}
 */
function typeName({ type, fields, memberSchema, parameters }) {
  if (fields) return `STRUCT<${fields.map((field) => `${field.name} ${typeName(field.schema)}`).join(", ")}>`;
  if (memberSchema) return `${type}<${type === "MAP" ? "STRING, " : ""}${typeName(memberSchema)}>`;
  return parameters ? `${type}(${parameters.precision}, ${parameters.scale})` : type;
}
