// The lessons' texts, in the reader's language.
import { h } from "../lib/dom.js";

/**
 * @typedef {Record<string, string>} Text by language
 * @typedef {{question: Text, choices: Text[], right: number}} Prediction
 * @typedef {{say: Text, run: string, prediction?: Prediction, then: Text}} Step
 * @typedef {{task: Text, given: string, hints: Text[], answer: string}} Exercise
 * @typedef {{name: string, title: Text, steps: Step[], exercise: Exercise}} Lesson
 * @typedef {{command: string, output: string, failed: boolean}} Outcome
 * @typedef {{outcomes: Outcome[], passed: boolean, amiss: Text, evidence: Outcome[], warning: string}} Verdict
 */

export const course = {
  language: localStorage.getItem("language") ?? (navigator.language.startsWith("ko") ? "ko" : "en"),
  /** @type {Lesson[]} */
  lessons: [],
  /** @type {Record<string, boolean>} */
  done: {},
  /** @type {Record<string, Text>} */
  words: {},
};

/** @param {Text} text */
export const said = (text) => text[course.language] ?? text.en;

/** @param {string} name */
export const word = (name) => said(course.words[name]);

/** @param {string} paragraph in which backticks mark code */
export const inline = (paragraph) => paragraph.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @param {Text} text */
export const prose = (text) => said(text).split("\n\n").map((paragraph) => h("p", {}, inline(paragraph)));

/**
 * Shows what commands printed, each under its first line.
 * @param {Outcome[]} outcomes
 */
export const transcript = (outcomes) =>
  h("div", { class: "transcript", tabindex: 0, lang: "en" }, outcomes.filter(({ output }) => output).map(({ command, output, failed }) => [
    h("pre", { class: "muted" }, `> ${command.replace(/\n.*/s, " …")}`),
    h("pre", { class: failed ? "failed" : output.includes("-+-") ? "aligned" : "" }, output)]));
