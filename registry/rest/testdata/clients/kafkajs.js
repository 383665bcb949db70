// Takes @kafkajs/confluent-schema-registry through the evolutions of clients_test.go.
const assert = require("node:assert");
const fs = require("node:fs");
const { SchemaRegistry } = require("@kafkajs/confluent-schema-registry");

const work = JSON.parse(fs.readFileSync(0, "utf8"));
const client = () => new SchemaRegistry({ host: work.url }, { PROTOBUF: { messageName: "Student" } });

async function evolve({ type, sharedName: name, shared, versions }) {
  const written = [];
  const subject = `${type}-value`;
  await new SchemaRegistry({ host: work.url }).register({ type, schema: shared }, { subject: name });
  const register = (schema) => client().register({ type, schema, references: [{ name, subject: name, version: 1 }] }, { subject });
  for (const [version, student] of work.students.entries()) {
    const { id } = await register(versions[version]);
    assert.strictEqual(await client().getLatestSchemaId(subject), id);
    const data = await client().encode(id, student);
    assert.deepStrictEqual(JSON.parse(JSON.stringify(await client().decode(data))), student);
    // This client leaves out Protobuf's message indexes, so only it can read those records.
    if (type !== "PROTOBUF") {
      written.push({ subject, data: data.toString("base64") });
    }
  }
  await assert.rejects(register(versions[2]), { status: 409 });
  return written;
}

Promise.all(work.evolutions.map(evolve)).then((written) => console.log(JSON.stringify(written.flat())));
