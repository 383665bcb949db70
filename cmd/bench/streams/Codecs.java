import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.module.blackbird.BlackbirdModule;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Supplier;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** The peer's serdes: JSON through generated accessors, and the other formats by hand, with no schema and no registry call. */
final class Codecs {
    /** A value that reads and writes its fields in order. JSON needs neither. */
    interface Value {
        default void read(Format in) throws IOException { throw new UnsupportedOperationException(); }
        default void write(Format out) throws IOException { throw new UnsupportedOperationException(); }
    }

    /** One thread's reader and writer of flat records. */
    interface Format {
        void open(byte[] bytes) throws IOException;
        long getLong() throws IOException;
        double getDouble() throws IOException;
        String getString() throws IOException;

        byte[] encode(Value value) throws IOException;
        void put(long value) throws IOException;
        void put(double value) throws IOException;
        void put(String value) throws IOException;
    }

    /** A record of nullable fields. */
    static final class Avro implements Format {
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        private final BinaryEncoder out = EncoderFactory.get().binaryEncoder(bytes, null);
        private final byte[] header;
        private BinaryDecoder in;

        Avro(byte[] header) { this.header = header; }

        public void open(byte[] data) { in = DecoderFactory.get().binaryDecoder(data, header.length, data.length - header.length, in); }
        public long getLong() throws IOException { in.readIndex(); return in.readLong(); }
        public double getDouble() throws IOException { in.readIndex(); return in.readDouble(); }
        public String getString() throws IOException { in.readIndex(); return in.readString(); }

        public byte[] encode(Value value) throws IOException {
            bytes.reset();
            out.writeFixed(header);
            value.write(this);
            out.flush();
            return bytes.toByteArray();
        }

        public void put(long value) throws IOException { out.writeIndex(1); out.writeLong(value); }
        public void put(double value) throws IOException { out.writeIndex(1); out.writeDouble(value); }
        public void put(String value) throws IOException { out.writeIndex(1); out.writeString(value); }
    }

    /** A message whose fields are numbered from 1 and written in order. */
    static final class Protobuf implements Format {
        private final byte[] buffer;
        private final int start;
        private CodedInputStream in;
        private CodedOutputStream out;
        private int field, tag;

        Protobuf(byte[] header) {
            buffer = Arrays.copyOf(header, 4096);
            start = header.length + 1; // a zero names the schema's first message
        }

        public void open(byte[] data) {
            in = CodedInputStream.newInstance(data, start, data.length - start);
            field = tag = 0;
        }

        private boolean present() throws IOException {
            if (tag >>> 3 == field++) tag = in.readTag();
            return tag >>> 3 == field;
        }

        public long getLong() throws IOException { return present() ? in.readInt64() : 0; }
        public double getDouble() throws IOException { return present() ? in.readDouble() : 0; }
        public String getString() throws IOException { return present() ? in.readString() : ""; }

        public byte[] encode(Value value) throws IOException {
            out = CodedOutputStream.newInstance(buffer, start, buffer.length - start);
            field = 0;
            value.write(this);
            return Arrays.copyOf(buffer, start + out.getTotalBytesWritten());
        }

        public void put(long value) throws IOException { out.writeInt64(++field, value); }
        public void put(double value) throws IOException { out.writeDouble(++field, value); }
        public void put(String value) throws IOException { out.writeString(++field, value); }
    }

    /** A line whose fields need no quotes. */
    static final class Delimited implements Format {
        private final StringBuilder out = new StringBuilder();
        private String in;
        private int from, to;

        public void open(byte[] data) {
            in = new String(data, StandardCharsets.UTF_8);
            to = -1;
        }

        private void advance() {
            from = to + 1;
            to = in.indexOf(',', from);
            if (to < 0) to = in.length();
        }

        public long getLong() { advance(); return Long.parseLong(in, from, to, 10); }
        public double getDouble() { return NumberInput.parseDouble(getString(), true); }
        public String getString() { advance(); return in.substring(from, to); }

        public byte[] encode(Value value) throws IOException {
            out.setLength(0);
            value.write(this);
            return out.substring(1).getBytes(StandardCharsets.UTF_8);
        }

        public void put(long value) { out.append(',').append(value); }
        public void put(double value) { put(NumberOutput.toString(value, true)); }
        public void put(String value) { out.append(',').append(value); }
    }

    private interface Step<A, B> { B apply(A from) throws IOException; }

    private final ObjectMapper mapper = new ObjectMapper(JsonFactory.builder()
        .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER).enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER).build())
        .registerModule(new BlackbirdModule());
    private final ThreadLocal<Format> compact = ThreadLocal.withInitial(() -> new Avro(new byte[0]));
    private final ThreadLocal<Format> declared; // null for JSON

    Codecs(String format, int schemaId) {
        byte[] header = ByteBuffer.allocate(5).put((byte) 0).putInt(schemaId).array();
        declared = switch (format) {
            case "AVRO" -> ThreadLocal.withInitial(() -> new Avro(header));
            case "PROTOBUF" -> ThreadLocal.withInitial(() -> new Protobuf(header));
            case "DELIMITED" -> ThreadLocal.withInitial(Delimited::new);
            default -> null;
        };
    }

    /** Returns the serde of an input or a sink. Only an input needs empty. */
    <T extends Value> Serde<T> external(Class<T> type, Supplier<T> empty) {
        if (declared != null) return byHand(declared, empty);
        ObjectReader reader = mapper.readerFor(type);
        ObjectWriter writer = mapper.writerFor(type);
        return serde(writer::writeValueAsBytes, bytes -> reader.<T>readValue(bytes));
    }

    /** Returns the serde of a store or a repartition topic, which is binary whatever the workload's format. */
    <T extends Value> Serde<T> internal(Supplier<T> empty) { return byHand(compact, empty); }

    private static <T extends Value> Serde<T> byHand(ThreadLocal<Format> formats, Supplier<T> empty) {
        return serde(value -> formats.get().encode(value), bytes -> {
            Format in = formats.get();
            in.open(bytes);
            T value = empty.get();
            value.read(in);
            return value;
        });
    }

    private static <T> Serde<T> serde(Step<T, byte[]> write, Step<byte[], T> read) {
        return Serdes.serdeFrom((topic, value) -> take(write, value), (topic, bytes) -> take(read, bytes));
    }

    private static <A, B> B take(Step<A, B> step, A from) {
        try {
            return from == null ? null : step.apply(from);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
