// Colours code. A grammar lists the kinds of token with their patterns; the first that matches wins.
import { h } from "./dom.js";

/** @typedef {{pattern: RegExp, kinds: string[]}} Grammar */
/** @typedef {{text: string, kind: string}} Token */

/** Longer text is shown plain, so that typing stays quick. */
const MAX_COLOURED = 40_000;

/**
 * @param {Record<string, RegExp>} patterns without capturing groups
 * @returns {Grammar}
 */
const grammar = (patterns) => ({
  pattern: new RegExp(Object.values(patterns).map((pattern) => `(${pattern.source})`).join("|"), "gi"),
  kinds: Object.keys(patterns),
});

const number = /\b\d+(?:\.\d+)?(?:e[+-]?\d+)?\b/;
const quoted = /"(?:[^"\\\n]|\\.)*"/;

export const json = grammar({ name: new RegExp(`${quoted.source}(?=\\s*:)`), string: quoted, number, keyword: /\b(?:true|false|null)\b/ });

export const protobuf = grammar({
  comment: /\/\/.*|\/\*[^]*?(?:\*\/|$)/,
  string: quoted,
  keyword: /\b(?:syntax|package|import|option|message|enum|oneof|map|repeated|optional|required|reserved)\b/,
  number,
});

/** A lesson's mix of SQL and commands, in which --flag is no comment. */
export const labScript = grammar({
  string: /'[^'\n]*'|"(?:[^"\\\n]|\\.)*"/,
  flag: /--[\w-]+/,
  keyword: /\b(?:brooklet|curl|echo|lab|AS|CREATE|EXPLAIN|FROM|INSERT|INTO|JOIN|LEFT|ON|SELECT|STREAM|TABLE|VALUES|WHERE|WITH|WITHIN)\b/,
});

/** @param {string[]} keywords */
export const sql = (keywords) =>
  grammar({
    comment: /--.*|\/\*[^]*?(?:\*\/|$)/,
    string: /'[^']*'?/,
    quoted: /`[^`]*`?|"[^"]*"?/,
    keyword: new RegExp(`\\b(?:${["SELECT", ...keywords].join("|")})\\b`),
    name: /\b[a-z_]\w*(?=\()/,
    number,
  });

/**
 * Cuts text into tokens that cover all of it. What the grammar does not know has the kind "".
 * @param {string} text
 * @param {Grammar} grammar
 */
export function tokenize(text, { pattern, kinds }) {
  /** @type {Token[]} */
  const tokens = [];
  let end = 0;
  for (const match of text.length > MAX_COLOURED ? [] : text.matchAll(pattern)) {
    const kind = kinds[match.slice(1).findIndex((group) => group !== undefined)];
    tokens.push({ text: text.slice(end, match.index), kind: "" }, { text: match[0], kind });
    end = match.index + match[0].length;
  }
  return [...tokens, { text: text.slice(end), kind: "" }].filter((token) => token.text);
}

/** @param {Token} token */
export const paint = ({ text, kind }) => (kind ? h("span", { class: `token ${kind}` }, text) : text);

/**
 * @param {string} text
 * @param {Grammar} grammar
 */
export const colour = (text, grammar) => tokenize(text, grammar).map(paint);

/**
 * @param {string} text
 * @param {Grammar} grammar
 */
export const code = (text, grammar) => h("pre", { class: "code" }, colour(text, grammar));
