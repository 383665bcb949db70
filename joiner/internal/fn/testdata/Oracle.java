import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.text.SimpleDateFormat;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Arrays;
import java.util.Base64;
import java.util.Locale;
import java.util.TimeZone;
import java.util.regex.Pattern;

/** Answers each line, an operation and its arguments in base64, with what Java's own library gives. */
public class Oracle {
  public static void main(String[] unused) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in));
    var out = new StringBuilder();
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split(" ", -1);
      String[] args = Arrays.stream(words).skip(1)
          .map(word -> new String(Base64.getDecoder().decode(word), StandardCharsets.UTF_8))
          .toArray(String[]::new);
      String answer;
      try {
        answer = String.valueOf(answer(words[0], args));
      } catch (Exception e) {
        answer = "error";
      }
      out.append(Base64.getEncoder().encodeToString(answer.getBytes(StandardCharsets.UTF_8))).append('\n');
    }
    System.out.print(out);
  }

  static Object answer(String operation, String[] a) throws Exception {
    return switch (operation) {
      case "format" -> DateTimeFormatter.ofPattern(a[1], Locale.US)
          .format(Instant.ofEpochMilli(Long.parseLong(a[0])).atZone(ZoneId.of(a[2])));
      case "instant" -> instant(parse(a[0], a[1]), ZoneId.of(a[2]));
      case "date" -> LocalDate.from(parse(a[0], a[1])).toEpochDay();
      case "time" -> LocalTime.from(parse(a[0], a[1])).toNanoOfDay() / 1_000_000;
      case "legacy" -> legacyDate(a[0], a[1]);
      case "replace" -> a[0].replaceAll(a[1], a[2]);
      case "split" -> Arrays.toString(a[0].split(a[1], Pattern.matches(a[1], "") ? 0 : -1));
      case "uri" -> parts(new URI(a[0]));
      case "case" -> a[0].toUpperCase(Locale.US) + a[0].toLowerCase(Locale.US);
      case "decimal" -> new BigDecimal(Double.parseDouble(a[0]), new MathContext(12, RoundingMode.HALF_UP))
          .setScale(4, RoundingMode.HALF_UP).toPlainString();
      case "round" -> BigDecimal.valueOf(Double.parseDouble(a[0]))
          .setScale(2, a[0].startsWith("-") ? RoundingMode.HALF_DOWN : RoundingMode.HALF_UP).doubleValue();
      case "pow", "atan2" -> Math.class.getMethod(operation, double.class, double.class)
          .invoke(null, Double.parseDouble(a[0]), Double.parseDouble(a[1]));
      default -> Math.class.getMethod(operation, double.class).invoke(null, Double.parseDouble(a[0]));
    };
  }

  static TemporalAccessor parse(String text, String pattern) {
    return new DateTimeFormatterBuilder().parseCaseInsensitive().appendPattern(pattern)
        .toFormatter(Locale.ROOT).parse(text);
  }

  /** Fills in from 1970-01-01T00:00 whatever the text leaves out. */
  static long instant(TemporalAccessor parsed, ZoneId fallback) {
    ZoneId zone = parsed.query(TemporalQueries.zone());
    var time = ZonedDateTime.of(1970, 1, 1, 0, 0, 0, 0, zone == null ? fallback : zone);
    for (ChronoField field : ChronoField.values()) {
      if (parsed.isSupported(field)) {
        if (field == ChronoField.DAY_OF_YEAR && parsed.get(field) == 366) {
          time = time.withYear(parsed.get(ChronoField.YEAR));
        }
        time = time.with(field, parsed.getLong(field));
      }
    }
    return time.toInstant().toEpochMilli();
  }

  static Object legacyDate(String text, String pattern) throws Exception {
    var format = new SimpleDateFormat(pattern, Locale.US);
    format.setTimeZone(TimeZone.getTimeZone("GMT"));
    long millis = format.parse(text).getTime();
    return millis % 86_400_000 == 0 ? millis / 86_400_000 : "error";
  }

  static String parts(URI u) {
    return Arrays.asList(u.getScheme(), u.getHost(), u.getPort() < 0 ? null : u.getPort(),
        u.getPath(), u.getQuery(), u.getFragment()).toString();
  }
}
