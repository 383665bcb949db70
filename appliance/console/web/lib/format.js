// Numbers, times and data as text for people.

const whole = new Intl.NumberFormat("en-US");
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

export const number = whole.format;
export const short = compact.format;

/** @param {number} perSecond */
export const rate = (perSecond) => `${short(perSecond)}/s`;

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Gives a time in UTC, as SQL results do. One that no calendar holds stays a number.
 * @param {number} milliseconds
 */
export function time(milliseconds) {
  const date = new Date(milliseconds);
  return milliseconds < 0 || Number.isNaN(date.getTime()) ? String(milliseconds) : date.toISOString().replace("T", " ").replace("Z", "");
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  /** @type {[string, number][]} */
  const units = [["d", 86_400_000], ["h", 3_600_000], ["min", 60_000], ["s", 1000]];
  const [name, size] = units.find(([, size]) => milliseconds >= size) ?? ["ms", 1];
  return `${number(milliseconds / size)} ${name}`;
}

/**
 * Spells out the characters that cannot be seen, or that would reorder what is around them.
 * @param {string} text
 */
export const visible = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\ufeff]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * Lays bytes out eight to a line, in hexadecimal and as ASCII.
 * @param {string} base64
 */
export function hexDump(base64) {
  return (atob(base64).match(/.{1,8}/gs) ?? [])
    .map((line) => `${[...line].map((c) => c.charCodeAt(0).toString(16).padStart(2, "0")).join(" ").padEnd(24)} ${line.replace(/[^ -~]/g, "·")}`)
    .join("\n");
}

/**
 * Indents JSON, and keeps on one line what fits there. It moves tokens without reading them,
 * so big numbers keep their digits. Other text stays as it is.
 * @param {string} text
 */
export function pretty(text, width = 88) {
  const tokens = text.match(/"(?:[^"\\]|\\.)*"|[[\]{},:]|[^\s[\]{},:"]+/g) ?? [];
  let at = 0;
  /** @type {(indent: string) => string} */
  const value = (indent) => {
    const token = tokens[at++];
    if (tokens[at] === ":") return `${token}${tokens[at++]} ${value(indent)}`;
    if (token !== "{" && token !== "[") return token;
    const items = [];
    while (tokens[at] !== "}" && tokens[at] !== "]") {
      items.push(value(`${indent}  `));
      if (tokens[at] === ",") at++;
    }
    const close = tokens[at++];
    const line = token + items.join(", ") + close;
    if (indent.length + line.length <= width && !line.includes("\n")) return line;
    return `${token}\n${items.map((item) => `${indent}  ${item}`).join(",\n")}\n${indent}${close}`;
  };
  try {
    JSON.parse(text);
    return value("");
  } catch {
    return text; // not JSON, or nested deeper than the stack
  }
}
