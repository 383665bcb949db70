// One lesson: its steps, each shown once the one before it has run, and then its exercise.
import { send, url } from "../lib/api.js";
import { h, refill } from "../lib/dom.js";
import { Editor } from "../lib/editor.js";
import { code, labScript as grammar } from "../lib/highlight.js";
import { href } from "../lib/route.js";
import { attempt, button, heading, notice, spacer } from "../lib/widgets.js";
import { course, inline, prose, said, transcript, word } from "./course.js";

/** @import { Lesson, Outcome, Step, Verdict } from "./course.js" */

/** A reader's way through a lesson. It outlives the view, so a change of page or language loses nothing. */
export class Sitting {
  /** @type {{guess?: number, outcomes: Outcome[]}[]} */
  #ran = [];
  #skipped = false;
  #hints = 0;
  #answerShown = false;
  #draft = "";
  /** @type {Verdict | null} */
  #verdict = null;
  #busy = false;
  #errors = h("div");
  #lesson;
  #onpass;
  #view = h("article", { class: "stack" });

  /**
   * @param {Lesson} lesson
   * @param {() => void} onpass
   */
  constructor(lesson, onpass) {
    this.#lesson = lesson;
    this.#onpass = onpass;
  }

  draw() {
    const { title, steps } = this.#lesson;
    const atExercise = this.#skipped || this.#ran.length === steps.length;
    const skip = button(word("toExercise"), () => this.#change(() => (this.#skipped = true), "exercise"), { class: "quiet" });
    refill(this.#view,
      heading(said(title), spacer(), !atExercise && skip),
      steps.slice(0, this.#ran.length + 1).map((step, i) => this.#step(step, i)),
      atExercise && this.#exercise());
    this.#view.ariaBusy = String(this.#busy);
    return this.#view;
  }

  /**
   * Redraws after a change, and moves the focus to what it has added.
   * @param {() => unknown} change
   * @param {string} key
   */
  #change(change, key) {
    change();
    this.draw();
    const added = this.#view.querySelector(`[data-key="${key}"]`);
    if (!(added instanceof HTMLElement)) return;
    added.focus({ preventScroll: true });
    added.scrollIntoView({ block: "start" });
  }

  /**
   * Waits for one request at a time, and shows its failure below the control that made it.
   * @param {Element} below
   * @param {() => Promise<unknown>} work
   * @param {string} key
   */
  async #request(below, work, key) {
    if (this.#busy) return;
    below.after(this.#errors);
    this.#view.ariaBusy = String((this.#busy = true));
    const worked = await attempt(this.#errors, work);
    this.#view.ariaBusy = String((this.#busy = false));
    if (worked) this.#change(() => {}, key);
  }

  /**
   * @param {Step} step
   * @param {number} i
   */
  #step({ say, run, prediction, then }, i) {
    const ran = this.#ran.at(i);
    /** @param {number} [guess] */
    const go = (guess) => this.#request(controls, async () => {
      this.#ran[i] = { guess, outcomes: await send("POST", url`api/lessons/${this.#lesson.name}/steps/${i}`) };
    }, `result-${i}`);
    /** @type {HTMLElement} */
    const controls = prediction
      ? h("div", { class: "choices", role: "group", "aria-label": word("predict") },
        h("p", {}, h("strong", {}, word("predict"), ": "), inline(said(prediction.question))),
        prediction.choices.map((choice, n) =>
          h("button", { type: "button", disabled: !!ran, "aria-pressed": String(ran?.guess === n), onclick: () => go(n) }, inline(said(choice)))))
      : h("div", {}, !ran && button(word("run"), () => go(), { class: "primary" }));
    const judged = prediction && (ran?.guess === prediction.right
      ? notice("good", h("strong", {}, word("right")))
      : notice("warn", h("strong", {}, word("wrong")), " ", inline(said(prediction.choices[prediction.right]))));
    return h("section", { class: "card stack step" },
      h("h2", {}, `${word("step")} ${i + 1}/${this.#lesson.steps.length}`), prose(say), code(run, grammar), controls,
      ran && h("div", { class: "stack", tabindex: -1, "data-key": `result-${i}` }, transcript(ran.outcomes), judged, prose(then)));
  }

  #exercise() {
    const { task, given, hints, answer } = this.#lesson.exercise;
    /** @type {Editor} */
    const editor = new Editor({ label: word("yourAnswer"), grammar, text: this.#draft, onchange: () => (this.#draft = editor.text) });
    const check = () => this.#request(actions, async () => {
      this.#verdict = await send("POST", url`api/lessons/${this.#lesson.name}/check`, this.#draft);
      if (this.#verdict?.passed) this.#onpass();
    }, "verdict");
    editor.input.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && check());
    /** @type {HTMLElement} */
    const actions = h("div", { class: "row" },
      button(word("check"), check, { class: "primary", title: "Ctrl+Enter" }),
      this.#hints < hints.length
        ? button(word("hint"), () => this.#change(() => this.#hints++, "help"))
        : !this.#answerShown && button(word("answer"), () => this.#change(() => (this.#answerShown = true), "help")));
    return h("section", { class: "card stack exercise", tabindex: -1, "data-key": "exercise" },
      h("h2", {}, word("exercise")),
      given && [h("p", { class: "muted" }, word("given")), code(given, grammar)],
      prose(task),
      h("div", { class: "stack tight", tabindex: -1, "data-key": "help" },
        hints.slice(0, this.#hints).map((hint, i) => notice("", h("strong", {}, `${word("hint")} ${i + 1}: `), inline(said(hint)))),
        this.#answerShown && code(answer, grammar)),
      editor.element, h("small", {}, word("afresh")), actions, this.#verdict && this.#judgement(this.#verdict));
  }

  /** @param {Verdict} verdict */
  #judgement({ outcomes, passed, amiss, evidence, warning }) {
    const next = course.lessons[course.lessons.findIndex(({ name }) => name === this.#lesson.name) + 1];
    return h("div", { class: "stack", tabindex: -1, "data-key": "verdict" },
      transcript(outcomes),
      passed
        ? notice("good", h("strong", {}, word("passed")), " ", next && h("a", { href: href("lessons", next.name) }, word("next"), ": ", said(next.title)))
        : [notice("warn", h("strong", {}, word("failed")), " ", inline(said(amiss))),
          h("details", { open: true }, h("summary", {}, word("evidence")),
            h("div", { class: "stack tight" }, code(evidence.map(({ command }) => command).join("\n"), grammar), transcript(evidence)))],
      warning && notice("warn", warning));
  }
}
