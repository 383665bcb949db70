// Runs npm's ksqldb-client against the server whose port is the argument.
const assert = require("node:assert/strict");
const KsqldbClient = require("ksqldb-client");

async function main() {
  const client = new KsqldbClient({ host: "http://127.0.0.1", port: Number(process.argv[2]) });
  await client.connect();

  for (const statement of [
    "CREATE STREAM orders (id INT KEY, item STRING) WITH (kafka_topic='orders', value_format='JSON', partitions=1);",
    "CREATE TABLE counts AS SELECT id, COUNT(*) AS n FROM orders GROUP BY id;",
  ]) {
    assert.equal((await client.executeStatement(statement)).status, 200);
  }
  const items = Array.from({ length: 50 }, (_, i) => `item ${i}`);
  for (const item of items) {
    assert.equal((await client.insertInto("orders", { id: 1, item })).status, 200);
  }

  const pulled = await client.query("SELECT * FROM counts WHERE id = 1;");
  assert.deepEqual(pulled.data.rows, [{ ID: 1, N: items.length }]);

  const pushed = [];
  await client.streamQuery("SELECT item FROM orders EMIT CHANGES;", (data) => {
    pushed.push(...(data.rows ?? []).map((row) => row.ITEM));
    if (pushed.length === items.length) {
      client.terminatePushQuery(data.metadata.queryId);
    }
  });
  assert.deepEqual(pushed, items);

  assert.deepEqual((await client.listTables()).map((table) => table.name), ["COUNTS"]);
  assert.deepEqual((await client.listQueries()).map((query) => query.id), ["CTAS_COUNTS_0"]);
  assert.equal((await client.describeSource("orders")).topic, "orders");

  await client.disconnect();
  console.log("done");
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
