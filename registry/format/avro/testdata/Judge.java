import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.DecoderFactory;

/**
 * Answers each input line "reader, writer, payloads in hex" with "reader's text, writer's text,
 * verdict, fate of each payload". Fields are separated by tabs.
 */
public class Judge {
  public static void main(String[] args) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintWriter(System.out, false, StandardCharsets.UTF_8);
    for (String line; (line = in.readLine()) != null; ) {
      String[] fields = line.split("\t", -1);
      Schema reader = parse(fields[0]);
      Schema writer = parse(fields[1]);
      out.print((reader == null ? "invalid" : reader) + "\t" + (writer == null ? "invalid" : writer));
      if (reader != null && writer != null) {
        out.print("\t" + verdict(reader, writer));
        for (int i = 2; i < fields.length; i++) {
          byte[] payload = HexFormat.of().parseHex(fields[i]);
          out.print(reads(writer, writer, payload) && !reads(reader, writer, payload) ? "\tunreadable" : "\tno example");
        }
      }
      out.println();
    }
    out.flush();
  }

  static Schema parse(String text) {
    try {
      return new Schema.Parser(NameValidator.STRICT_VALIDATOR).setValidateDefaults(true).parse(text);
    } catch (RuntimeException | StackOverflowError e) {
      return null;
    }
  }

  static String verdict(Schema reader, Schema writer) {
    try {
      var problems = SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getResult().getIncompatibilities();
      return problems.isEmpty() ? "ok" : problems.get(0).getType() + " " + problems.get(0).getLocation();
    } catch (RuntimeException e) {
      return "INCOMPATIBLE";
    }
  }

  static boolean reads(Schema reader, Schema writer, byte[] payload) {
    try {
      new GenericDatumReader<>(writer, reader).read(null, DecoderFactory.get().binaryDecoder(payload, null));
      return true;
    } catch (Exception e) {
      return false;
    }
  }
}
