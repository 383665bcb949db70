// Writes compressed and in transactions, then prints what a group reads.
const { Kafka, CompressionTypes, logLevel } = require("kafkajs");

async function main(address, username, password) {
  const kafka = new Kafka({ brokers: [address], sasl: { mechanism: "scram-sha-256", username, password }, logLevel: logLevel.NOTHING });
  const admin = kafka.admin();
  const producer = kafka.producer();
  const transactional = kafka.producer({ transactionalId: "tx", idempotent: true, maxInFlightRequests: 1 });
  const consumer = kafka.consumer({ groupId: "g", maxWaitTimeInMs: 100 });
  const clients = [admin, producer, transactional, consumer];
  await Promise.all(clients.map((client) => client.connect()));

  await admin.createTopics({ topics: [{ topic: "t", numPartitions: 1, replicationFactor: 3 }] });
  await producer.send({ topic: "t", compression: CompressionTypes.GZIP, messages: [{ value: "gzip" }] });
  for (const [value, end] of [["aborted", "abort"], ["committed", "commit"]]) {
    const transaction = await transactional.transaction();
    await transaction.send({ topic: "t", messages: [{ value }] });
    await transaction[end]();
  }

  await consumer.subscribe({ topic: "t", fromBeginning: true });
  await new Promise((resolve) => {
    consumer.run({
      autoCommit: false,
      eachMessage: async ({ topic, partition, message }) => {
        console.log(String(message.value));
        await consumer.commitOffsets([{ topic, partition, offset: String(Number(message.offset) + 1) }]);
        if (String(message.value) === "committed") resolve();
      },
    });
  });
  await Promise.all(clients.map((client) => client.disconnect()));
}

main(...process.argv.slice(2));
