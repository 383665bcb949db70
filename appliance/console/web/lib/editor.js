import { fill, h } from "./dom.js";
import { paint, tokenize } from "./highlight.js";

/** @import { Grammar, Token } from "./highlight.js" */
/** @typedef {{start: number, end: number}} Span */

/**
 * A code editor: a textarea with clear letters, over a coloured copy of its text.
 * So undo, selection, input methods and screen readers are the browser's own.
 */
export class Editor {
  #copy = h("div", { class: "copy", "aria-hidden": "true" });
  #grammar;
  /** @type {Span | null} */
  #wrong = null;

  /** @param {{label: string, grammar: Grammar, text?: string, placeholder?: string, onchange?: () => void}} options */
  constructor({ label, grammar, text = "", placeholder, onchange }) {
    this.#grammar = grammar;
    const oninput = () => {
      this.underline(null);
      onchange?.();
    };
    this.input = h("textarea", { "aria-label": label, placeholder, spellcheck: "false", autocapitalize: "off", autocomplete: "off", oninput });
    this.input.value = text;
    this.element = h("div", { class: "editor" }, h("div", { class: "layers" }, this.#copy, this.input));
    this.#draw();
  }

  get text() {
    return this.input.value;
  }

  /** @param {Grammar} grammar */
  set grammar(grammar) {
    this.#grammar = grammar;
    this.#draw();
  }

  /**
   * Replaces a part of the text as typing would, so that it can be undone.
   * @param {string} text
   */
  replace(text, start = 0, end = this.text.length) {
    this.input.focus();
    this.input.setSelectionRange(start, end);
    document.execCommand("insertText", false, text); // deprecated, but setRangeText empties the undo history
  }

  /** @param {Span | null} span */
  underline(span) {
    // A mistake between two characters, or past the end, is shown on the last one before it.
    const before = span && this.text.slice(0, span.start).trimEnd().length;
    this.#wrong = span && before && !this.text.slice(span.start, span.end).trim() ? { start: before - 1, end: before } : span;
    this.input.ariaInvalid = String(span !== null);
    this.#draw();
  }

  /**
   * Returns where the character at a position is on the screen.
   * @param {number} position
   */
  rectangleAt(position) {
    const range = document.createRange();
    const texts = document.createTreeWalker(this.#copy, NodeFilter.SHOW_TEXT);
    for (let node; (node = /** @type {Text | null} */ (texts.nextNode())); position -= node.length) {
      if (position >= node.length) continue;
      range.setStart(node, position);
      range.setEnd(node, position + 1);
      break;
    }
    return range.getBoundingClientRect();
  }

  #draw() {
    /** @type {Token[][]} */
    const lines = [[]];
    const { start, end } = this.#wrong ?? { start: 0, end: 0 };
    let at = 0;
    for (const token of tokenize(`${this.text}\n`, this.#grammar)) {
      for (const text of token.text.split(/(?<=\n)/)) {
        const [from, to] = [Math.max(start - at, 0), Math.max(end - at, 0)];
        const pieces = [{ ...token, text: text.slice(0, from) }, { kind: `${token.kind} wrong`, text: text.slice(from, to) }, { ...token, text: text.slice(to) }];
        lines[lines.length - 1].push(...pieces.filter((piece) => piece.text));
        if (text.endsWith("\n")) lines.push([]);
        at += text.length;
      }
    }
    fill(this.#copy, lines.slice(0, -1).map((line) => h("div", {}, line.map(paint))));
  }
}
