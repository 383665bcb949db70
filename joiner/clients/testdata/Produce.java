import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes lines of key|value from standard input to a topic, with the default partitioner. */
public class Produce {
  public static void main(String[] args) throws Exception {
    Map<String, Object> settings = Map.of("bootstrap.servers", args[0]);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        var input = new BufferedReader(new InputStreamReader(System.in))) {
      for (String line : input.lines().toList()) {
        String[] parts = line.split("\\|", 2);
        producer.send(new ProducerRecord<>(args[1], parts[0], parts[1]));
      }
    }
  }
}
