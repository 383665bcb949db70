import * as connectors from "./connectors/page.js";
import * as joins from "./joins/page.js";
import * as lessons from "./lessons/page.js";
import * as schemas from "./schemas/page.js";
import * as sql from "./sql/page.js";
import * as topics from "./topics/page.js";

/**
 * A page fills `root`, and stops its work when `signal` aborts. If it has places of its own, such
 * as #/topics/orders, it returns a function that is called for each one that is visited.
 * @typedef {(path: string[], signal: AbortSignal) => void | Promise<void>} Visit
 * @typedef {(root: HTMLElement, signal: AbortSignal) => Visit | void} Open
 */

/**
 * A page that `needs` a part is in the bar only if the server's info has that part.
 * @type {{name: string, title: string, open: Open, needs?: string}[]}
 */
export const pages = [
  { name: "topics", title: "Topics", open: topics.open },
  { name: "schemas", title: "Schemas", open: schemas.open },
  { name: "sql", title: "SQL", open: sql.open },
  { name: "joins", title: "Joins", open: joins.open },
  { name: "lessons", title: "Lessons", open: lessons.open },
  { name: "connectors", title: "Connectors", open: connectors.open, needs: "connect" },
];
