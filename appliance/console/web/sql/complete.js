import { fill, h } from "../lib/dom.js";
import { tokenize } from "../lib/highlight.js";
import { quote, session } from "./session.js";

const SHOWN = 8;

/**
 * Lists what begins with a prefix: first the columns of the sources that the text names.
 * @param {string} prefix
 * @param {string} text
 */
function candidates(prefix, text) {
  const { words, pipeline } = session;
  const named = pipeline.sources.filter((source) => text.toUpperCase().includes(source.name.toUpperCase()));
  const all = [
    ...named.flatMap((source) => source.columns.map(({ name, type }) => ({ name, insert: quote(name), note: type }))),
    ...pipeline.sources.map(({ name, table }) => ({ name, insert: quote(name), note: table ? "table" : "stream" })),
    ...words.keywords.map((name) => ({ name, insert: name, note: "" })),
    ...words.functions.map(({ name, doc }) => ({ name, insert: `${name}(`, note: doc })),
    ...pipeline.queries.map(({ id }) => ({ name: id, insert: quote(id), note: "query" })),
  ].filter(({ name }) => name.toUpperCase().startsWith(prefix.toUpperCase()));
  return all.filter((candidate, i) => all.findIndex((other) => other.insert === candidate.insert) === i).slice(0, SHOWN);
}

/**
 * Offers completions as one types, or at Ctrl+Space. Tab takes one. It returns the list, for the page to hold.
 * @param {import("../lib/editor.js").Editor} editor
 */
export function complete(editor) {
  const { input } = editor;
  const list = h("ul", { id: "completions", class: "completions", role: "listbox", "aria-label": "Completions", hidden: true });
  /** @type {ReturnType<typeof candidates>} */
  let offered = [];
  let [chosen, start, browsing] = [0, 0, false];
  input.setAttribute("aria-controls", list.id);
  input.ariaAutoComplete = "list";

  function draw() {
    fill(list, offered.map(({ name, note }, i) => {
      const onmousedown = (/** @type {Event} */ event) => {
        event.preventDefault(); // or the editor would lose the focus
        take(i);
      };
      return h("li", { id: `completion-${i}`, role: "option", "aria-selected": String(i === chosen), onmousedown }, h("code", {}, name), h("small", {}, note));
    })).hidden = !offered.length;
    input.setAttribute("aria-activedescendant", offered.length ? `completion-${chosen}` : "");
  }

  function close() {
    offered = [];
    draw();
  }

  /** @param {number} i */
  const take = (i) => {
    editor.replace(offered[i].insert, start, input.selectionStart);
    close();
  };

  /** @param {number} shortest the fewest letters that are worth completing */
  function offer(shortest) {
    const before = editor.text.slice(0, input.selectionStart);
    const prefix = /\w*$/.exec(before.slice(-100))?.[0] ?? "";
    const inText = ["string", "comment"].includes(tokenize(before, session.grammar).at(-1)?.kind ?? "");
    offered = inText || prefix.length < shortest ? [] : candidates(prefix, editor.text);
    if (offered.length === 1 && offered[0].insert === prefix.toUpperCase()) offered = [];
    [chosen, start, browsing] = [0, before.length - prefix.length, false];
    const { left, bottom } = editor.rectangleAt(start);
    Object.assign(list.style, { left: `${left}px`, top: `${bottom}px` });
    draw();
  }

  input.addEventListener("input", (event) => (/** @type {InputEvent} */ (event).data?.length === 1 ? offer(2) : close()));
  input.addEventListener("blur", close);
  input.addEventListener("click", close);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === " " && event.ctrlKey) offer(0);
    else if (!offered.length || event.isComposing) return;
    else if (step) {
      [chosen, browsing] = [(chosen + step + offered.length) % offered.length, true];
      draw();
    } else if ((event.key === "Tab" && !event.shiftKey) || (event.key === "Enter" && browsing && !event.ctrlKey && !event.metaKey)) take(chosen);
    else return close();
    event.preventDefault();
  });
  return list;
}
