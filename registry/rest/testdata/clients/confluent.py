"""Takes confluent-kafka through the evolutions of clients_test.go."""

import base64
import json
import sys

from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import (
    ProtobufDeserializer,
    ProtobufSerializer,
)
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, json_format, message_factory

work = json.load(sys.stdin)


def client():
    return SchemaRegistryClient({"url": work["url"]})


def codec(evolution, version, student, conf):
    """Returns a serializer, a deserializer, and the student in the form that they use."""
    kind, name = evolution["type"], evolution["sharedName"]
    if kind == "PROTOBUF":  # its serializer registers the imports itself
        files = descriptor_pb2.FileDescriptorSet.FromString(base64.b64decode(evolution["descriptors"][version]))
        message = message_factory.GetMessages(files.file)["school.Student"]
        value = json_format.ParseDict(student, message(), ignore_unknown_fields=True)
        return ProtobufSerializer(message, client(), conf), ProtobufDeserializer(message, {}, client()), value
    client().register_schema(name, Schema(evolution["shared"], kind))
    schema = Schema(evolution["versions"][version], kind, [SchemaReference(name, name, 1)])
    if kind == "AVRO":
        return AvroSerializer(client(), schema, conf=conf), AvroDeserializer(client()), student
    return JSONSerializer(schema, client(), conf=conf), JSONDeserializer(None, schema_registry_client=client()), student


written = []
for evolution in work["evolutions"]:
    topic = evolution["type"]
    for version, student in enumerate(work["students"]):
        for conf in (
            {},
            {"auto.register.schemas": False},
            {"auto.register.schemas": False, "use.latest.version": True},
            {"schema.id.serializer": header_schema_id_serializer},
        ):
            context = SerializationContext(topic, MessageField.VALUE, [])
            serialize, deserialize, value = codec(evolution, version, student, conf)
            data = serialize(value, context)
            got = deserialize(data, context)
            assert got == value, (topic, conf, got, value)
            prefix = b"".join(header for _, header in context.headers)
            written.append({"subject": f"{topic}-value", "data": base64.b64encode(prefix + data).decode()})

    serialize, _, value = codec(evolution, 2, work["students"][0], {})
    try:
        serialize(value, SerializationContext(topic, MessageField.VALUE))
    except SchemaRegistryError as refusal:
        assert refusal.http_status_code == 409, refusal
    else:
        raise AssertionError(f"{topic}: the incompatible version was registered")

admin = client()
assert admin.get_compatibility() == "BACKWARD"
assert admin.set_compatibility("scratch", "NONE") == {"compatibility": "NONE"}
admin.register_schema("scratch", Schema('"int"', "AVRO"))
assert not admin.test_compatibility("AVRO-value", Schema('"int"', "AVRO"))
assert admin.delete_subject("scratch") == [1]
assert "scratch" not in admin.get_subjects()
json.dump(written, sys.stdout)
