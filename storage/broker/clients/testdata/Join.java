import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.*;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.kstream.*;

/** Runs a windowed join exactly once, through repartition and changelog topics, and prints its committed results. */
public class Join {
    public static void main(String[] args) {
        var builder = new StreamsBuilder();
        builder.<String, String>stream("orders")
            .selectKey((key, order) -> order)
            .join(builder.<String, String>stream("payments"), (order, payment) -> payment, JoinWindows.ofTimeDifferenceWithNoGrace(Duration.ofHours(1)))
            .to("paid");
        var config = new StreamsConfig(Map.of("application.id", "join", "bootstrap.servers", args[0], "state.dir", args[1],
            "processing.guarantee", "exactly_once_v2", "replication.factor", 3,
            "default.key.serde", Serdes.StringSerde.class, "default.value.serde", Serdes.StringSerde.class));
        Map<String, Object> reading = Map.of("bootstrap.servers", args[0], "group.id", "reader", "auto.offset.reset", "earliest", "isolation.level", "read_committed");

        try (var streams = new KafkaStreams(builder.build(), config);
             var consumer = new KafkaConsumer<>(reading, new StringDeserializer(), new StringDeserializer())) {
            streams.start();
            consumer.subscribe(List.of("paid"));
            var results = new ArrayList<String>();
            while (results.size() < 2 && streams.state().isRunningOrRebalancing()) {
                consumer.poll(Duration.ofSeconds(1)).forEach(record -> results.add(record.key() + "=" + record.value()));
            }
            results.stream().sorted().forEach(System.out::println);
        }
    }
}
