// The registry's own HTTP interface, which the console's server passes on.
import { get, Refusal, send } from "../lib/api.js";
import { pretty } from "../lib/format.js";
import { json, protobuf } from "../lib/highlight.js";

/** @typedef {{name: string, subject: string, version: number}} Reference */
/** @typedef {{schema: string, schemaType?: string, references?: Reference[]}} Schema */
/** @typedef {Schema & {version: number, id: number}} Version */
/** @typedef {{errorType: string, path?: string, rule: string, fix?: string, example?: string, direction?: string}} Problem */
/** @typedef {{level: string, problems?: Problem[], oldVersion?: number, upgrade?: string}} Explanation */
/** @typedef {{is_compatible: boolean, messages?: string[], explanation?: Explanation}} Verdict */

export const LEVELS = ["BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FORWARD_TRANSITIVE", "FULL", "FULL_TRANSITIVE", "NONE"];
export const EXPORT = "api/registry/schemas";

/**
 * A browser would clean the subjects "." and ".." out of a path, so they go with their context.
 * @param {string} route
 * @param {string} subject "" for the route itself
 */
const under = (route, subject) => `api/registry/${route}${subject && `/${encodeURIComponent(/^\.\.?$/.test(subject) ? `:.:${subject}` : subject)}`}`;

/** @type {(signal: AbortSignal) => Promise<string[]>} */
export const subjects = (signal) => get(under("subjects", ""), signal);

/** @type {(subject: string, signal: AbortSignal) => Promise<number[]>} */
export const versions = (subject, signal) => get(`${under("subjects", subject)}/versions`, signal);

/** @type {(subject: string, number: number, signal: AbortSignal) => Promise<Version>} */
export const version = (subject, number, signal) => get(`${under("subjects", subject)}/versions/${number}`, signal);

/** @type {(subject: string, schema: Schema, signal?: AbortSignal) => Promise<Verdict>} */
export const check = (subject, schema, signal) => send("POST", `${under("compatibility/subjects", subject)}/versions?verbose=true&explain=true`, schema, signal);

/** @type {(subject: string, schema: Schema) => Promise<unknown>} */
export const register = (subject, schema) => send("POST", `${under("subjects", subject)}/versions`, schema);

/**
 * @param {string} subject
 * @param {number | null} number null for the whole subject
 * @param {boolean} permanent
 */
export async function remove(subject, number, permanent) {
  const address = under("subjects", subject) + (number === null ? "" : `/versions/${number}`);
  await send("DELETE", address);
  if (permanent) await send("DELETE", `${address}?permanent=true`); // the registry takes this only after a soft delete
}

/**
 * Returns the level that is set on a subject, or "" if it has none. The subject "" is the registry.
 * @param {string} subject
 * @returns {Promise<string>}
 */
export async function level(subject) {
  try {
    return (await get(under("config", subject))).compatibilityLevel ?? "";
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return "";
    throw error;
  }
}

/** @type {(subject: string, level: string) => Promise<unknown>} */
export const setLevel = (subject, level) => (level ? send("PUT", under("config", subject), { compatibility: level }) : send("DELETE", under("config", subject)));

/** @param {{schemaType?: string}} schema */
export const grammarOf = ({ schemaType }) => (schemaType === "PROTOBUF" ? protobuf : json);

/** @param {Schema} schema */
export const textOf = ({ schema }) => pretty(schema, 50).trimEnd();
