import { get } from "../lib/api.js";
import { arrowKeys, fill, h, markCurrent, refill } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { attempt, empty, field, select } from "../lib/widgets.js";
import { course, said, word } from "./course.js";
import { Sitting } from "./lesson.js";

/** @type {Map<string, Sitting>} */
const sittings = new Map();

/** @type {() => void} */
let drawList;

/** @type {import("../pages.js").Open} */
export function open(root, signal) {
  const links = h("nav", { class: "links", "aria-label": "Lessons" });
  const language = select([["en", "English"], ["ko", "한국어"]], { onchange: changeLanguage }, course.language);
  const sidebar = h("aside", { class: "sidebar" }, links, h("footer", {}, field("Language · 언어", language)));
  const content = h("section", { class: "content" });
  let current = "";
  arrowKeys(links, "a");
  root.append(sidebar, content);
  const loaded = attempt(content, async () => Object.assign(course, await get("api/lessons", signal)));

  drawList = () => {
    refill(links, course.lessons.map(({ name, title }, i) =>
      h("a", { href: href("lessons", name), "data-key": name }, h("span", {}, `${i + 1}. ${said(title)}`),
        course.done[name] && h("small", { class: "done", role: "img", "aria-label": word("done") }, "✓"))));
    markCurrent(links, href("lessons", current));
  };

  function draw() {
    links.lang = content.lang = course.language;
    drawList();
    const lesson = course.lessons.find(({ name }) => name === current);
    fill(content, lesson ? sittingOf(lesson).draw() : welcome());
  }

  async function changeLanguage() {
    localStorage.setItem("language", (course.language = language.value));
    if (await loaded) draw();
  }

  return async ([name = ""]) => {
    current = name;
    if (await loaded) draw();
    content.scrollTop = 0;
  };
}

/** @param {import("./course.js").Lesson} lesson */
function sittingOf(lesson) {
  const sitting = sittings.get(lesson.name) ?? new Sitting(lesson, () => {
    course.done[lesson.name] = true;
    drawList();
  });
  sittings.set(lesson.name, sitting);
  return sitting;
}

function welcome() {
  const next = course.lessons.find(({ name }) => !course.done[name]);
  const start = next ? h("a", { href: href("lessons", next.name) }, word("next"), ": ", said(next.title)) : word("finished");
  return h("div", { class: "centre" }, empty(word("lessons"), word("about"), h("br"), h("br"), start));
}
