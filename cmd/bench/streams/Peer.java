import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.*;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.WriteBufferManager;

/**
 * The Kafka Streams application that brooklet is measured against. It has typed classes, serdes
 * that are generated or written by hand, large batches and two threads. System properties describe the workload.
 */
public final class Peer {
    private static final String APPLICATION = System.getProperty("application");
    private static final Codecs CODECS = new Codecs(System.getProperty("format"), Long.getLong("schema").intValue());
    private static final Serde<Long> KEYS = Serdes.Long();
    private static final Duration GRACE = Duration.ofSeconds(10), WINDOW = Duration.ofMinutes(6);

    /** Holds the write buffers and cached blocks of all stores to the budget. Indexes and Bloom filters come on top. */
    public static final class Budget implements RocksDBConfigSetter {
        private static final long BYTES = Long.getLong("budget");
        private static final Cache CACHE = new LRUCache(BYTES);
        private static final WriteBufferManager BUFFERS = new WriteBufferManager(BYTES, CACHE);

        @Override public void setConfig(String store, Options options, Map<String, Object> settings) {
            options.setTableFormatConfig(((BlockBasedTableConfig) options.tableFormatConfig()).setBlockCache(CACHE));
            options.setWriteBufferManager(BUFFERS);
            options.setWriteBufferSize(BYTES / Integer.getInteger("partitions"));
        }

        @Override public void close(String store, Options options) {}
    }

    private final StreamsBuilder builder;
    private final int copy;

    private Peer(StreamsBuilder builder, int copy) {
        this.builder = builder;
        this.copy = copy;
    }

    private String input(String name) { return System.getProperty("inputs") + name + copy; }

    private <T extends Codecs.Value> KStream<Long, T> stream(String name, Class<T> type, Supplier<T> empty) {
        return builder.stream(input(name), Consumed.with(KEYS, CODECS.external(type, empty)));
    }

    private <T extends Codecs.Value> KTable<Long, T> table(String name, Class<T> type, Supplier<T> empty) {
        return builder.table(input(name), Consumed.with(KEYS, CODECS.external(type, empty)));
    }

    private KStream<Long, Values.Order> orders() { return stream("orders", Values.Order.class, Values.Order::new); }
    private KTable<Long, Values.Order> orderTable() { return table("orders", Values.Order.class, Values.Order::new); }
    private KTable<Long, Values.Customer> customers() { return table("customers", Values.Customer.class, Values.Customer::new); }

    private <K, T extends Codecs.Value> void write(KStream<K, T> results, Serde<K> keys, Class<T> type) {
        results.to(APPLICATION + "out" + copy, Produced.with(keys, CODECS.external(type, null)));
    }

    private void writeWindows(KTable<Windowed<Long>, Values.Totals> totals, Serde<Windowed<Long>> keys) {
        write(totals.toStream().mapValues((key, t) -> t == null ? null : new Values.WindowTotals(t.ORDERS, t.UNITS, t.ITEM, key.window().start())),
            keys, Values.WindowTotals.class);
    }

    private void hop(Duration advance) {
        writeWindows(orders().groupByKey().windowedBy(TimeWindows.ofSizeAndGrace(WINDOW, GRACE).advanceBy(advance))
            .aggregate(Values.Totals::new, Values.Totals::add, Materialized.with(KEYS, CODECS.internal(Values.Totals::new))),
            WindowedSerdes.timeWindowedSerdeFrom(Long.class, WINDOW.toMillis()));
    }

    private void build(String topology) {
        Serde<Values.Totals> totals = CODECS.internal(Values.Totals::new);
        Joined<Long, Values.Sale, Values.Customer> byCustomer = Joined.with(KEYS, CODECS.internal(Values.Sale::new), null);
        Joined<Long, Values.Sale, Values.Product> byProduct = Joined.with(KEYS, CODECS.internal(Values.Sale::new), null);
        switch (topology) {
            case "stream-table" -> write(orders().join(customers(), Values.Enriched::of), KEYS, Values.Enriched.class);
            case "foreign-key" -> write(orderTable().join(customers(), (Values.Order o) -> o.CUSTOMER, Values.Enriched::of).toStream(), KEYS, Values.Enriched.class);
            case "stream-stream" -> write(orders().mapValues(o -> o.ITEM)
                .join(stream("payments", Values.Payment.class, null), Values.Paid::of,
                    JoinWindows.ofTimeDifferenceAndGrace(Duration.ofSeconds(10), Duration.ofSeconds(60)),
                    StreamJoined.with(KEYS, Serdes.String(), CODECS.internal(Values.Payment::new))),
                KEYS, Values.Paid.class);
            case "table-table" -> write(orderTable().join(table("payments", Values.Payment.class, null), (o, p) -> Values.Paid.of(o.ITEM, p)).toStream(),
                KEYS, Values.Paid.class);
            case "three-way" -> write(orders()
                .map((key, o) -> KeyValue.pair(o.CUSTOMER, Values.Sale.of(o))).join(customers(), Values.Sale::to, byCustomer)
                .selectKey((key, sale) -> sale.ID % 5000).join(table("products", Values.Product.class, null), Values.Sale::ofProduct, byProduct),
                KEYS, Values.Sale.class);
            case "100-columns" -> write(stream("orders", Values.Wide.class, null).join(customers(), Values.Wide::to), KEYS, Values.Wide.class);
            case "nested" -> write(stream("orders", Values.Basket.class, null).join(customers(), Values.Taxed::of), KEYS, Values.Taxed.class);
            case "aggregate" -> write(orders().groupByKey().aggregate(Values.Totals::new, Values.Totals::add, Materialized.with(KEYS, totals)).toStream(),
                KEYS, Values.Totals.class);
            case "tumbling" -> hop(WINDOW);
            case "hopping" -> hop(Duration.ofMinutes(2));
            case "session" -> writeWindows(orders().groupByKey().windowedBy(SessionWindows.ofInactivityGapAndGrace(Duration.ofMinutes(1), GRACE))
                .aggregate(Values.Totals::new, Values.Totals::add, Values.Totals::merge, Materialized.with(KEYS, totals)),
                WindowedSerdes.sessionWindowedSerdeFrom(Long.class));
            default -> throw new IllegalArgumentException("no topology " + topology);
        }
    }

    public static void main(String[] args) {
        int copies = Integer.getInteger("copies");
        Properties settings = new Properties();
        settings.put("bootstrap.servers", System.getProperty("broker"));
        settings.put("application.id", APPLICATION);
        settings.put("state.dir", System.getProperty("folder"));
        settings.put("dsl.store.suppliers.class", System.getProperty("store").equals("memory")
            ? BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class
            : BuiltInDslStoreSuppliers.RocksDBDslStoreSuppliers.class);
        if (Long.getLong("budget") > 0) settings.put("rocksdb.config.setter", Budget.class);
        settings.put("topology.optimization", "all"); // a table's own topic is its changelog
        settings.put("num.stream.threads", 2);
        settings.put("statestore.cache.max.bytes", 0); // every update is emitted, as in brooklet
        settings.put("buffered.records.per.partition", 20_000);
        settings.put("consumer.max.poll.records", 10_000);
        settings.put("consumer.max.partition.fetch.bytes", 4 << 20);
        settings.put("consumer.receive.buffer.bytes", 1 << 20);
        // The open batches of all partitions must fit in the buffer.
        settings.put("producer.batch.size", Math.min(512 << 10, (16 << 20) / (copies * Integer.getInteger("partitions"))));
        settings.put("producer.linger.ms", 50);
        settings.put("producer.buffer.memory", 64 << 20);
        settings.put("producer.send.buffer.bytes", 1 << 20);

        StreamsBuilder builder = new StreamsBuilder();
        for (int copy = 0; copy < copies; copy++) new Peer(builder, copy).build(System.getProperty("topology"));
        KafkaStreams streams = new KafkaStreams(builder.build(settings), settings);
        streams.setUncaughtExceptionHandler(e -> {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
            return null;
        });
        streams.start();
    }
}
