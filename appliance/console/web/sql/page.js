import { fill, h } from "../lib/dom.js";
import { Editor } from "../lib/editor.js";
import { afterPause, poll } from "../lib/timing.js";
import { attempt, button, notice, spacer } from "../lib/widgets.js";
import { complete } from "./complete.js";
import { Graph } from "./graph.js";
import { Results } from "./results.js";
import { check, refresh, run, session } from "./session.js";

const EXAMPLE = `CREATE TABLE customers (id INT PRIMARY KEY, name STRING)
  WITH (kafka_topic='customers', partitions=2, value_format='AVRO');
CREATE STREAM orders (customer INT KEY, item STRING)
  WITH (kafka_topic='orders', partitions=2, value_format='AVRO');
CREATE STREAM named_orders AS
  SELECT customer, item, name FROM orders LEFT JOIN customers ON customer = id;

INSERT INTO customers VALUES (1, 'Mina');
INSERT INTO orders VALUES (1, 'tea');
INSERT INTO orders VALUES (2, 'rice'); -- before its customer, so it gets no name
INSERT INTO customers VALUES (2, 'Jun');
INSERT INTO orders VALUES (2, 'kimchi');

SELECT * FROM named_orders EMIT CHANGES;`;

/** The results outlive a visit to another page, though a running query does not. */
const results = new Results();

/** @type {import("../pages.js").Open} */
export function open(root, signal) {
  const [problem, errors, settings] = [h("div"), h("div"), h("span", { class: "muted settings" })];
  let running = new AbortController();
  let edited = false; // since the last run, whose statements a check would now refuse

  const selection = () => ({ sql: editor.text, start: editor.input.selectionStart, end: editor.input.selectionEnd });
  const checkSoon = afterPause((typing) => edited && attempt(problem, async () => {
    const mistake = await check(selection(), typing);
    // At the very end, a statement is only unfinished.
    if (edited) show(mistake && mistake.start < editor.text.trimEnd().length ? mistake : null);
  }), 500);
  const onchange = () => {
    // A connector's settings hold passwords, and a browser may write this storage to disk.
    sessionStorage.setItem("sql", /\bconnector\b/i.test(editor.text) ? "" : editor.text);
    edited = true;
    checkSoon();
  };
  const editor = new Editor({ label: "SQL", grammar: session.grammar, text: sessionStorage.getItem("sql") ?? "", placeholder: "SHOW TOPICS;", onchange });

  /** @param {import("./session.js").Mistake | null} mistake */
  function show(mistake) {
    editor.underline(mistake?.line ? mistake : null);
    fill(problem, mistake && notice("bad", h("strong", {}, mistake.line ? `Line ${mistake.line}: ` : ""), mistake.message, mistake.hint && h("p", {}, `Hint: ${mistake.hint}`)));
  }

  function showSettings() {
    fill(settings, Object.entries(session.properties).map(([name, value]) => `${name} = ${value}`).join(", "));
  }

  /** @param {import("./session.js").Selected} selected */
  async function start(selected) {
    running.abort();
    const mine = (running = new AbortController());
    const output = results.begin(() => mine.abort());
    edited = false;
    show(null);
    await attempt(problem, async () => {
      for await (const event of run(selected, AbortSignal.any([signal, mine.signal]))) {
        if (event.mistake) show(editor.text === selected.sql ? event.mistake : { ...event.mistake, line: 0 });
        else output.add(event);
        showSettings();
      }
    });
    output.close();
  }
  const runAll = () => start({ sql: editor.text, start: 0, end: editor.text.length });

  editor.input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (event.shiftKey) runAll();
    else start(selection());
  });
  const append = (/** @type {string} */ sql) => editor.replace(editor.text.trim() ? `\n${sql}` : sql, editor.text.length);
  const graph = new Graph(append, signal);
  root.append(
    h("section", { class: "content", "aria-label": "Statements" },
      editor.element, complete(editor),
      h("div", { class: "row" },
        button("Run", () => start(selection()), { class: "primary", title: "The selection, or the statement at the cursor (Ctrl+Enter)" }),
        button("Run all", runAll, { title: "Ctrl+Shift+Enter" }),
        button("Example", () => append(EXAMPLE), { class: "quiet" }), spacer(), settings),
      problem, results.element),
    h("aside", { class: "pipeline stack", "aria-label": "Pipeline" }, h("h2", {}, "Pipeline"), errors, graph.element));
  showSettings();
  let grammar = session.grammar;
  poll(signal, errors, async () => {
    graph.show(await refresh(signal));
    if (grammar !== session.grammar) editor.grammar = grammar = session.grammar;
  });
}
