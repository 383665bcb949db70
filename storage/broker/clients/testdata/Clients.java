import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.*;

/** Creates a topic, writes with each codec and in transactions, then prints what each kind of group reads. */
public class Clients {
    static final Map<String, Object> common = new HashMap<>();

    static Map<String, Object> with(Map<String, Object> more) {
        var all = new HashMap<>(common);
        all.putAll(more);
        return all;
    }

    static Producer<String, String> producer(Map<String, Object> config) {
        return new KafkaProducer<>(with(config), new StringSerializer(), new StringSerializer());
    }

    public static void main(String[] args) throws Exception {
        common.put("bootstrap.servers", args[0]);
        common.put("security.protocol", "SASL_PLAINTEXT");
        common.put("sasl.mechanism", "SCRAM-SHA-512");
        common.put("sasl.jaas.config", "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"%s\" password=\"%s\";".formatted(args[1], args[2]));

        try (var admin = Admin.create(common)) {
            var created = admin.createTopics(List.of(new NewTopic("t", 1, (short) 3).configs(Map.of("retention.ms", "3600000"))));
            var retention = created.config("t").get().get("retention.ms").value();
            var described = admin.describeTopics(List.of("t")).allTopicNames().get().get("t");
            System.out.println("partitions: " + described.partitions().size() + " retention: " + retention);
        }
        for (var codec : List.of("gzip", "snappy", "lz4", "zstd")) {
            try (var producer = producer(Map.of("compression.type", codec))) {
                producer.send(new ProducerRecord<>("t", codec)).get();
            }
        }
        try (var producer = producer(Map.of("transactional.id", "tx"))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("t", "aborted")).get();
            producer.abortTransaction();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("t", "committed"));
            producer.commitTransaction();
        }
        for (var protocol : List.of("classic", "consumer")) {
            // The small fetch size makes each reply a full one.
            var config = with(Map.of("group.id", protocol, "group.protocol", protocol, "auto.offset.reset", "earliest",
                "isolation.level", "read_committed", "enable.auto.commit", false, "fetch.max.bytes", 100));
            try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
                consumer.subscribe(List.of("t"));
                var records = new ArrayList<ConsumerRecord<String, String>>();
                while (records.size() < 5) {
                    consumer.poll(Duration.ofSeconds(1)).forEach(records::add);
                }
                consumer.commitSync(Map.of(new TopicPartition("t", 0), new OffsetAndMetadata(records.get(4).offset() + 1)));
                System.out.println(protocol + ":");
                records.forEach(record -> System.out.println(record.value()));
            }
        }
    }
}
