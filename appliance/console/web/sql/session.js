// The SQL session of this tab: its settings, and the words and names that the server knows.
import { get, send, stream } from "../lib/api.js";
import { sql } from "../lib/highlight.js";

/** @typedef {{name: string, type: string}} Column */
/** @typedef {{name: string, table: boolean, topic: string, columns: Column[], written: number}} Source */
/**
 * @typedef {object} Query
 * @property {string} id
 * @property {string} statement
 * @property {"RUNNING" | "PAUSED" | "ERROR"} state
 * @property {string} [error]
 * @property {string[]} sources
 * @property {string} sink
 * @property {number} read
 * @property {number} written
 * @property {number} matched
 * @property {number} missed
 * @property {number} dropped
 */
/** @typedef {{sources: Source[], queries: Query[]}} Pipeline */
/** @typedef {{message: string, hint?: string, line?: number, start: number, end: number}} Mistake */
/** @typedef {{sql: string, start: number, end: number}} Selected the statements that lie in a part of a text */
/** @typedef {{cells: (string | null)[], deleted: boolean}} Row */
/**
 * @typedef {object} RunEvent one of these
 * @property {{statement: string, warnings: string[], replies: any[], properties: {}, variables: {}}} [done]
 * @property {{statement: string, columns: Column[]}} [query]
 * @property {{latest: Row[], count: number}} [rows]
 * @property {boolean} [end]
 * @property {Mistake} [mistake]
 */

export const session = {
  /** @type {Record<string, string>} */
  properties: { "auto.offset.reset": "earliest" },
  /** @type {Record<string, string>} */
  variables: {},
  /** @type {{keywords: string[], functions: {name: string, doc: string}[]}} */
  words: { keywords: [], functions: [] },
  /** @type {Pipeline} */
  pipeline: { sources: [], queries: [] },
  grammar: sql([]),
};

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Pipeline>}
 */
export async function refresh(signal) {
  if (!session.words.keywords.length) {
    session.words = await get("api/sql/words", signal);
    session.grammar = sql(session.words.keywords);
  }
  return (session.pipeline = await get("api/sql/pipeline", signal));
}

/** @param {Selected} selected */
const withSettings = (selected) => ({ ...selected, properties: session.properties, variables: session.variables });

/** @type {(selected: Selected, signal: AbortSignal) => Promise<Mistake | null>} */
export const check = (selected, signal) => send("POST", "api/sql/check", withSettings(selected), signal);

/**
 * @param {Selected} selected
 * @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<RunEvent>}
 */
export async function* run(selected, signal) {
  for await (const event of stream("api/sql/run", withSettings(selected), signal)) {
    if (event.done) [session.properties, session.variables] = [event.done.properties, event.done.variables];
    yield event;
  }
}

/**
 * Writes a name as SQL reads it back.
 * @param {string} name
 */
export const quote = (name) => (/^[A-Z_][A-Z0-9_]*$/.test(name) && !session.words.keywords.includes(name) ? name : `\`${name.replaceAll("`", "``")}\``);

/** @param {Query} query */
export const isJoin = (query) => query.sources.length > 1;

/** @param {Query} query */
export const toneOf = ({ state }) => /** @type {const} */ ({ RUNNING: "good", PAUSED: "warn", ERROR: "bad" })[state];
