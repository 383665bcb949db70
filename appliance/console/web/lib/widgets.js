// The small parts that all pages are made of.
import { fill, h } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {Attributes} [attributes]
 */
export const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);

/**
 * @param {string} label
 * @param {...Child} control
 */
export const field = (label, ...control) => h("label", { class: "field" }, h("span", {}, label), ...control);

/**
 * @param {[value: string, label: string][]} options
 * @param {Attributes} [attributes]
 * @param {string} [chosen]
 */
export const select = (options, attributes = {}, chosen = undefined) =>
  h("select", attributes, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

/** @typedef {"" | "good" | "warn" | "bad"} Tone */

/**
 * @param {string} text
 * @param {Tone} [tone]
 */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/**
 * @param {Tone} tone
 * @param {...Child} content
 */
export const notice = (tone, ...content) => h("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, ...content);

/**
 * Says that there is nothing here yet, and how to change that.
 * @param {string} title
 * @param {...Child} advice
 */
export const empty = (title, ...advice) => h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, ...advice));

/**
 * A title, with what describes it and its actions.
 * @param {string} title
 * @param {...Child} rest
 */
export const heading = (title, ...rest) => h("div", { class: "heading" }, h("h1", {}, title), ...rest);

/** Pushes what follows it in a row to the far end. */
export const spacer = () => h("span", { class: "spacer" });

/**
 * @param {[address: string, label: string][]} links
 * @param {string} current
 */
export const tabs = (links, current) =>
  h("nav", { class: "tabs" }, links.map(([href, label]) => h("a", { href, "data-key": href, "aria-current": href === current && "page" }, label)));

/**
 * @param {Child[]} headings
 * @param {Child[][]} rows
 */
export const table = (headings, rows) =>
  h("div", { class: "scroll", tabindex: 0 },
    h("table", {},
      h("thead", {}, h("tr", {}, headings.map((title) => h("th", { scope: "col" }, title)))),
      h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)))))));

/**
 * Lists names with their values, and leaves out those that have none.
 * @param {[string, Child][]} pairs
 */
export const facts = (pairs) =>
  h("dl", { class: "facts" }, pairs.filter(([, value]) => value || value === 0).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

/**
 * Runs `work`, and shows its failure in `errors`. It reports whether the work succeeded.
 * @param {HTMLElement} errors
 * @param {() => Promise<unknown>} work
 */
export async function attempt(errors, work) {
  try {
    await work();
    errors.querySelector(":scope > .failure")?.remove();
    return true;
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    // A screen reader would announce the same failure again at each poll.
    if (name !== "AbortError" && errors.textContent !== message) fill(errors, notice("bad", message)).firstElementChild?.classList.add("failure");
    return false;
  }
}

/**
 * Shows a form over the page. It closes once `submit` succeeds, and otherwise says why not.
 * @param {{title: string, action: string, danger?: boolean, submit: () => Promise<unknown>}} form
 * @param {...Child} content
 */
export function dialog({ title, action, danger, submit }, ...content) {
  const errors = h("div");
  const confirm = h("button", { class: danger ? "danger" : "primary" }, action);
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    if (await attempt(errors, submit)) box.close();
    confirm.disabled = false;
  };
  /** @type {HTMLDialogElement} */
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() },
    h("form", { class: "stack", onsubmit }, h("h2", {}, title), ...content, errors,
      h("div", { class: "row" }, spacer(), button("Cancel", () => box.close()), confirm)));
  document.body.append(box);
  box.showModal();
}
