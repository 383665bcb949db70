// Takes @confluentinc/schemaregistry through the evolutions of clients_test.go.
const assert = require("node:assert");
const fs = require("node:fs");
const sr = require("@confluentinc/schemaregistry");
const protobuf = require("@bufbuild/protobuf");
const { FileDescriptorSetSchema } = require("@bufbuild/protobuf/wkt");

const work = JSON.parse(fs.readFileSync(0, "utf8"));
const client = () => new sr.SchemaRegistryClient({ baseURLs: [work.url] });
const { VALUE } = sr.SerdeType;

// Its serializer registers the message's file, and the imports, itself.
async function writeProtobuf(evolution, version, student) {
  const files = protobuf.fromBinary(FileDescriptorSetSchema, Buffer.from(evolution.descriptors[version], "base64"));
  const registry = protobuf.createMutableRegistry(protobuf.createFileRegistry(files));
  const message = protobuf.fromJson(registry.getMessage("school.Student"), student);
  return new sr.ProtobufSerializer(client(), VALUE, { autoRegisterSchemas: true, registry }).serialize(evolution.type, message);
}

async function write(evolution, version, student) {
  const { type: schemaType, sharedName: name } = evolution;
  if (schemaType === "PROTOBUF") {
    return writeProtobuf(evolution, version, student);
  }
  await client().register(name, { schemaType, schema: evolution.shared });
  const references = [{ name, subject: name, version: 1 }];
  await client().register(`${schemaType}-value`, { schemaType, schema: evolution.versions[version], references });
  const Serializer = schemaType === "AVRO" ? sr.AvroSerializer : sr.JsonSerializer;
  return new Serializer(client(), VALUE, { useLatestVersion: true, validate: true }).serialize(schemaType, student);
}

async function read(type, data) {
  const Deserializer = { AVRO: sr.AvroDeserializer, JSON: sr.JsonDeserializer, PROTOBUF: sr.ProtobufDeserializer }[type];
  const value = await new Deserializer(client(), VALUE, { validate: true }).deserialize(type, data);
  return JSON.parse(JSON.stringify(value, (key, field) => (key === "$typeName" ? undefined : field)));
}

async function main() {
  const written = [];
  for (const evolution of work.evolutions) {
    for (const [version, student] of work.students.entries()) {
      const data = await write(evolution, version, student);
      assert.deepStrictEqual(await read(evolution.type, data), student);
      written.push({ subject: `${evolution.type}-value`, data: data.toString("base64") });
    }
    await assert.rejects(write(evolution, 2, work.students[0]), { status: 409 });
  }
  console.log(JSON.stringify(written));
}

main();
