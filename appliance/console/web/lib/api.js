// Calls to the console's server. A failure is an Error whose message is fit to show.
import { released } from "./press.js";

export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} method
 * @param {string} url
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 */
async function request(method, url, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, signal, body: JSON.stringify(body) }).catch((error) => {
    throw signal?.aborted ? error : new Error("brooklet does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  throw new Refusal(reply.message ?? `${url} answered with status ${response.status}.`, response.status);
}

/**
 * @param {string} method
 * @param {string} url
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function send(method, url, body, signal) {
  const answer = await (await request(method, url, body, signal)).json();
  await released();
  signal?.throwIfAborted();
  return answer;
}

/**
 * @param {string} url
 * @param {AbortSignal} [signal]
 */
export const get = (url, signal) => send("GET", url, undefined, signal);

/**
 * Posts, and yields each JSON line of the reply as it comes.
 * @param {string} url
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<any>}
 */
export async function* stream(url, body, signal) {
  const reader = (await request("POST", url, body, signal)).body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; reader && !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

/**
 * A template tag that escapes each value as one part of a URL.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 */
export const url = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));
