"""Writes customers and orders with confluent-kafka's Avro serializer, and prints the joined rows."""

import json
import sys

from confluent_kafka import Consumer, Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

step, brokers, registry_url = sys.argv[1:]
registry = SchemaRegistryClient({"url": registry_url})


def write(topic, fields, rows):
    schema = {"type": "record", "name": topic, "fields": [{"name": n, "type": t} for n, t in fields.items()]}
    serialize = AvroSerializer(registry, json.dumps(schema))
    producer = Producer({"bootstrap.servers": brokers, "partitioner": "murmur2_random"})
    for key, value in rows:
        producer.produce(topic, key=key, value=serialize(value, SerializationContext(topic, MessageField.VALUE)))
    if producer.flush(30):
        sys.exit(f"{topic} was not written")


if step == "write":
    write("customers", {"name": "string"}, [(f"c{i}", {"name": f"고객 {i}"}) for i in range(6)])
    write("orders", {"id": "long", "total": "double"}, [(f"c{i % 7}", {"id": i, "total": i + 0.5}) for i in range(9)])
else:
    consumer = Consumer({"bootstrap.servers": brokers, "group.id": "reader", "auto.offset.reset": "earliest"})
    consumer.subscribe(["ENRICHED"])
    deserialize = AvroDeserializer(registry)
    rows = []
    # One at a time, as a batch may end when the first partition has answered.
    while len(rows) < 9 and (record := consumer.poll(60)) is not None:
        row = deserialize(record.value(), SerializationContext("ENRICHED", MessageField.VALUE))
        rows.append((row["ID"], record.key().decode(), row["TOTAL"], row["NAME"]))
    consumer.close()
    for row in sorted(rows):
        print(*row)
