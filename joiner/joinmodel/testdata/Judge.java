import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.*;
import org.apache.kafka.streams.kstream.*;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/**
 * Runs joins in one Kafka Streams application, and ends when it has processed all their input.
 * The arguments are the broker, the application's id, a state folder, and then a word for each
 * join: kind,type,left topic,right topic,sink,before,after,grace.
 */
public class Judge {
    public static void main(String[] args) throws Exception {
        var builder = new StreamsBuilder();
        for (var join : Arrays.copyOfRange(args, 3, args.length)) {
            var words = join.split(",");
            join(builder, words).to(words[4]);
        }
        var config = new Properties();
        config.putAll(Map.of("bootstrap.servers", args[0], "application.id", args[1], "state.dir", args[2],
            "default.key.serde", Serdes.IntegerSerde.class, "default.value.serde", Serdes.StringSerde.class,
            "statestore.cache.max.bytes", 0, "commit.interval.ms", 100, "max.task.idle.ms", 0,
            "dsl.store.suppliers.class", BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class));
        // By default, Streams looks for closed windows once a second of wall-clock time.
        config.put("__emit.interval.ms.kstreams.outer.join.spurious.results.fix__", 0L);
        try (var streams = new KafkaStreams(builder.build(), config); var admin = Admin.create(Map.of("bootstrap.servers", args[0]))) {
            streams.start();
            while (streams.state() != KafkaStreams.State.RUNNING || !caughtUp(streams, admin, args[1])) {
                if (streams.state().hasStartedOrFinishedShuttingDown()) {
                    throw new IllegalStateException("the application has stopped");
                }
                Thread.sleep(100);
            }
        }
    }

    static KStream<Integer, String> join(StreamsBuilder builder, String[] words) {
        String type = words[1], left = words[2], right = words[3];
        ValueJoiner<String, String, String> pair = (l, r) -> "{\"L\":" + field(l, "id") + ",\"R\":" + field(r, "id") + "}";
        switch (words[0]) {
            case "stream-table": {
                KStream<Integer, String> l = builder.stream(left);
                KTable<Integer, String> r = builder.table(right);
                return type.equals("INNER") ? l.join(r, pair) : l.leftJoin(r, pair);
            }
            case "stream-stream": {
                KStream<Integer, String> l = builder.stream(left), r = builder.stream(right);
                var window = JoinWindows.ofTimeDifferenceAndGrace(millis(words[5]), millis(words[7])).after(millis(words[6]));
                return switch (type) {
                    case "INNER" -> l.join(r, pair, window);
                    case "LEFT" -> l.leftJoin(r, pair, window);
                    case "RIGHT" -> r.leftJoin(l, (a, b) -> pair.apply(b, a), window);
                    default -> l.outerJoin(r, pair, window);
                };
            }
            case "table-table": {
                KTable<Integer, String> l = builder.table(left), r = builder.table(right);
                return (switch (type) {
                    case "INNER" -> l.join(r, pair);
                    case "LEFT" -> l.leftJoin(r, pair);
                    case "RIGHT" -> r.leftJoin(l, (a, b) -> pair.apply(b, a));
                    default -> l.outerJoin(r, pair);
                }).toStream();
            }
            default: {
                KTable<Integer, String> l = builder.table(left), r = builder.table(right);
                java.util.function.Function<String, Integer> foreignKey = row -> field(row, "fk");
                return (type.equals("INNER") ? l.join(r, foreignKey, pair) : l.leftJoin(r, foreignKey, pair)).toStream();
            }
        }
    }

    static Duration millis(String text) {
        return Duration.ofMillis(Long.parseLong(text));
    }

    static Integer field(String row, String name) {
        var match = java.util.regex.Pattern.compile("\"" + name + "\":(\\d+)").matcher(row == null ? "" : row);
        return match.find() ? Integer.valueOf(match.group(1)) : null;
    }

    /** Offsets are committed after their results are written, so if all have reached ends that were read later, nothing is in flight. */
    static boolean caughtUp(KafkaStreams streams, Admin admin, String group) throws Exception {
        var committed = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get();
        var inputs = new HashMap<TopicPartition, OffsetSpec>();
        streams.metadataForLocalThreads().stream().flatMap(thread -> thread.activeTasks().stream())
            .forEach(task -> task.topicPartitions().forEach(input -> inputs.put(input, OffsetSpec.latest())));
        var ends = admin.listOffsets(inputs).all().get();
        return !ends.isEmpty() && ends.entrySet().stream().allMatch(end ->
            end.getValue().offset() == (committed.get(end.getKey()) == null ? 0 : committed.get(end.getKey()).offset()));
    }
}
