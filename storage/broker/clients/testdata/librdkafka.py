"""Writes with each codec and in transactions, then prints what each kind of group reads."""

import sys

from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient, NewTopic

address, user, password = sys.argv[1:]
common = {
    "bootstrap.servers": address,
    "security.protocol": "SASL_PLAINTEXT",
    "sasl.mechanism": "SCRAM-SHA-512",
    "sasl.username": user,
    "sasl.password": password,
}

admin = AdminClient(common)
admin.create_topics([NewTopic("t", 1, 3)])["t"].result()

for codec in ["gzip", "snappy", "lz4", "zstd"]:
    producer = Producer({**common, "compression.type": codec, "enable.idempotence": True})
    producer.produce("t", codec + " " * 500)
    producer.flush()

producer = Producer({**common, "transactional.id": "tx"})
producer.init_transactions()
for value, end in [("aborted", producer.abort_transaction), ("committed", producer.commit_transaction)]:
    producer.begin_transaction()
    producer.produce("t", value)
    producer.flush()
    end()

for protocol in ["classic", "consumer"]:
    consumer = Consumer(
        {
            **common,
            "group.id": protocol,
            "group.protocol": protocol,
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
        }
    )
    consumer.subscribe(["t"])
    messages = [consumer.poll(120) for _ in range(5)]  # consume(5) may return fewer
    print(protocol + ":", *(message.value().decode().strip() for message in messages))
    consumer.commit(messages[-1], asynchronous=False)
    consumer.close()
