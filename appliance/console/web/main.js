// The frame around the pages: the bar, the theme and the routes.
import { get } from "./lib/api.js";
import { h, markCurrent } from "./lib/dom.js";
import { currentPath, href } from "./lib/route.js";
import { button } from "./lib/widgets.js";
import { pages } from "./pages.js";

const main = h("main", { tabindex: -1 });
const info = await get("api/info");
const nav = h("nav", { "aria-label": "Pages" }, pages.map(({ name, title, needs }) => (!needs || info[needs]) && h("a", { href: href(name) }, title)));
const brokers = h("span", { class: "brokers muted" }, info.brokers.join(", "));

function themeButton() {
  const root = document.documentElement;
  const other = () => ((root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark" ? "light" : "dark");
  const saved = localStorage.getItem("theme");
  if (saved) root.dataset.theme = saved;
  return button("◐", () => localStorage.setItem("theme", (root.dataset.theme = other())), { class: "quiet", "aria-label": "Switch between light and dark" });
}

let shown = "";
let pageLife = new AbortController();
let placeLife = new AbortController();
/** @type {import("./pages.js").Visit | void} */
let visit;

function route() {
  const [name, ...path] = currentPath();
  const page = pages.find((candidate) => candidate.name === name) ?? pages[0];
  placeLife.abort();
  placeLife = new AbortController();
  if (page.name !== shown) {
    pageLife.abort();
    pageLife = new AbortController();
    shown = main.className = page.name;
    main.replaceChildren();
    visit = page.open(main, pageLife.signal);
    markCurrent(nav, href(page.name));
  }
  document.title = [path.at(0), page.title, "brooklet"].filter(Boolean).join(" · ");
  if (visit) visit(path, placeLife.signal);
}

document.body.append(
  h("header", { class: "bar" },
    button("Skip to the page", () => main.focus(), { class: "skip" }),
    h("span", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "brooklet"),
    nav, brokers, themeButton()),
  main,
);
addEventListener("hashchange", route);
route();
