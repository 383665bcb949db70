import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.module.blackbird.BlackbirdModule;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Properties;
import java.util.function.Supplier;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;

/**
 * The Kafka Streams application that brooklet is measured against. It has typed classes, JSON
 * through generated accessors, Avro by hand with no registry call, large batches and two threads.
 *
 * <p>Arguments: broker, application id, state folder, topology, format, store, the sink's schema
 * id, the sink, then the inputs.
 */
public final class Peer {
    /** A value that reads and writes itself as an Avro record of nullable fields. */
    interface Value {
        default void read(BinaryDecoder in) throws IOException { throw new UnsupportedOperationException(); }
        default void write(BinaryEncoder out) throws IOException { throw new UnsupportedOperationException(); }
    }

    static BinaryDecoder field(BinaryDecoder in) throws IOException { in.readIndex(); return in; }
    static BinaryEncoder field(BinaryEncoder out) throws IOException { out.writeIndex(1); return out; }

    public static final class Order implements Value {
        public long ID, CUSTOMER;
        public String ITEM;
        public int QUANTITY;
        public double PRICE;

        @Override public void read(BinaryDecoder in) throws IOException {
            ID = field(in).readLong();
            CUSTOMER = field(in).readLong();
            ITEM = field(in).readString();
            QUANTITY = field(in).readInt();
            PRICE = field(in).readDouble();
        }
    }

    public static final class Customer implements Value {
        public String NAME, TIER;

        @Override public void read(BinaryDecoder in) throws IOException {
            NAME = field(in).readString();
            TIER = field(in).readString();
        }

        @Override public void write(BinaryEncoder out) throws IOException {
            field(out).writeString(NAME);
            field(out).writeString(TIER);
        }
    }

    public static final class Payment implements Value {
        public double AMOUNT;
        public String METHOD;
    }

    public record Enriched(long ID, String ITEM, double PRICE, String NAME, String TIER) implements Value {
        static Enriched of(Order o, Customer c) { return new Enriched(o.ID, o.ITEM, o.PRICE, c.NAME, c.TIER); }

        @Override public void write(BinaryEncoder out) throws IOException {
            field(out).writeLong(ID);
            field(out).writeString(ITEM);
            field(out).writeDouble(PRICE);
            field(out).writeString(NAME);
            field(out).writeString(TIER);
        }
    }

    public record Paid(String ITEM, double AMOUNT, String METHOD) implements Value {}

    static final class AvroScratch {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(bytes, null);
        BinaryDecoder decoder;
    }

    private final ObjectMapper mapper = new ObjectMapper().registerModule(new BlackbirdModule());
    private final ThreadLocal<AvroScratch> scratch = ThreadLocal.withInitial(AvroScratch::new);
    private final StreamsBuilder builder = new StreamsBuilder();
    private final boolean avro;
    private final byte[] header;

    private Peer(boolean avro, int schemaId) {
        this.avro = avro;
        header = ByteBuffer.allocate(5).put((byte) 0).putInt(schemaId).array();
    }

    private <T extends Value> Serde<T> serde(Class<T> type, Supplier<T> empty) {
        ObjectReader reader = mapper.readerFor(type);
        ObjectWriter writer = mapper.writerFor(type);
        return Serdes.serdeFrom(
            (topic, value) -> {
                try {
                    return value == null ? null : avro ? writeAvro(value) : writer.writeValueAsBytes(value);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            },
            (topic, bytes) -> {
                try {
                    return bytes == null ? null : avro ? readAvro(empty.get(), bytes) : reader.<T>readValue(bytes);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
    }

    private byte[] writeAvro(Value value) throws IOException {
        AvroScratch s = scratch.get();
        s.bytes.reset();
        s.encoder.writeFixed(header);
        value.write(s.encoder);
        s.encoder.flush();
        return s.bytes.toByteArray();
    }

    private <T extends Value> T readAvro(T value, byte[] bytes) throws IOException {
        AvroScratch s = scratch.get();
        s.decoder = DecoderFactory.get().binaryDecoder(bytes, header.length, bytes.length - header.length, s.decoder);
        value.read(s.decoder);
        return value;
    }

    private <T extends Value> KStream<Long, T> stream(String topic, Serde<T> values) {
        return builder.stream(topic, Consumed.with(Serdes.Long(), values));
    }

    private <T extends Value> KTable<Long, T> table(String topic, Serde<T> values) {
        return builder.table(topic, Consumed.with(Serdes.Long(), values));
    }

    private void build(String topology, String sink, String first, String second) {
        Serde<Order> orders = serde(Order.class, Order::new);
        Serde<Customer> customers = serde(Customer.class, Customer::new);
        Serde<Payment> payments = serde(Payment.class, Payment::new);
        Produced<Long, Enriched> enriched = Produced.with(Serdes.Long(), serde(Enriched.class, null));
        switch (topology) {
            case "stream-table" -> stream(first, orders).join(table(second, customers), Enriched::of).to(sink, enriched);
            case "foreign-key" -> table(first, orders)
                .join(table(second, customers), (Order o) -> o.CUSTOMER, Enriched::of)
                .toStream().to(sink, enriched);
            case "stream-stream" -> stream(first, orders)
                .join(stream(second, payments), (o, p) -> new Paid(o.ITEM, p.AMOUNT, p.METHOD),
                    JoinWindows.ofTimeDifferenceAndGrace(Duration.ofSeconds(10), Duration.ofSeconds(60)),
                    StreamJoined.with(Serdes.Long(), orders, payments))
                .to(sink, Produced.with(Serdes.Long(), serde(Paid.class, null)));
            default -> throw new IllegalArgumentException("no topology " + topology);
        }
    }

    public static void main(String[] args) {
        Properties settings = new Properties();
        settings.put("bootstrap.servers", args[0]);
        settings.put("application.id", args[1]);
        settings.put("state.dir", args[2]);
        settings.put("dsl.store.suppliers.class", args[5].equals("memory")
            ? BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers.class
            : BuiltInDslStoreSuppliers.RocksDBDslStoreSuppliers.class);
        settings.put("topology.optimization", "all"); // a table's own topic is its changelog
        settings.put("num.stream.threads", 2);
        settings.put("statestore.cache.max.bytes", 0); // every update is emitted, as in brooklet
        settings.put("buffered.records.per.partition", 20_000);
        settings.put("consumer.max.poll.records", 10_000);
        settings.put("consumer.max.partition.fetch.bytes", 4 << 20);
        settings.put("consumer.receive.buffer.bytes", 1 << 20);
        settings.put("producer.batch.size", 512 << 10);
        settings.put("producer.linger.ms", 50);
        settings.put("producer.buffer.memory", 64 << 20);
        settings.put("producer.send.buffer.bytes", 1 << 20);

        Peer peer = new Peer(args[4].equals("AVRO"), Integer.parseInt(args[6]));
        peer.build(args[3], args[7], args[8], args[9]);
        KafkaStreams streams = new KafkaStreams(peer.builder.build(settings), settings);
        streams.setUncaughtExceptionHandler(e -> {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
            return null;
        });
        streams.start();
    }
}
