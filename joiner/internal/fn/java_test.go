package fn_test

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/exprtest"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// question is put to Java as an operation of testdata/Oracle.java, and to brooklet as SQL.
type question struct {
	operation string
	args      []string
	sql       string
}

type questions []question

// add makes the SQL from a format that takes the arguments as string literals.
func (q *questions) add(operation, format string, args ...string) {
	literals := make([]any, len(args))
	for i, arg := range args {
		literals[i] = syntax.QuoteString(arg)
	}
	*q = append(*q, question{operation, args, fmt.Sprintf(format, literals...)})
}

func TestAgreesWithJava(t *testing.T) {
	testenv.Slow(t)
	exact := slices.Concat(datePatternQuestions(), regexpQuestions(), textQuestions())
	q := append(exact, realQuestions()...)
	var in strings.Builder
	for _, question := range q {
		in.WriteString(question.operation)
		for _, arg := range question.args {
			in.WriteString(" " + base64.StdEncoding.EncodeToString([]byte(arg)))
		}
		in.WriteString("\n")
	}
	java := exec.CommandContext(t.Context(), testenv.Tool(t, "java"), "testdata/Oracle.java")
	java.Stdin, java.Stderr = strings.NewReader(in.String()), t.Output()
	out, err := java.Output()
	if err != nil {
		t.Fatal(err)
	}
	b := exprtest.New(t)
	b.Properties = map[string]string{"ksql.nested.error.set.null": "false"}
	answers := strings.Split(string(out), "\n")
	for i, question := range q {
		javas, _ := base64.StdEncoding.DecodeString(answers[i])
		ours := b.Outcome(question.sql)
		if strings.HasPrefix(ours, "error: ") {
			ours = "error"
		}
		if ours != string(javas) && (i < len(exact) || !nearly(ours, string(javas))) {
			t.Errorf("%q: got %q, Java gives %q", question.sql, ours, javas)
		}
	}
}

// nearly allows two units of the last place, which is all that Java promises of its real functions.
func nearly(a, b string) bool {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return math.Abs(x-y) <= 5e-16*math.Abs(y)
}

// words splits a list at each ¦ and line end.
func words(s string) []string {
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(s, "\n\t\t", "¦")), "¦")
}

func datePatternQuestions() (q questions) {
	const format = "TIMESTAMPTOSTRING(CAST(%s AS BIGINT), %s, %s)"
	instants := []string{"0", "-1", "1609459200000", "1609112999007", "1593604800120", "1709209800000", "253402300800000", "-62198755200000"}
	for _, letter := range "GuyYQqMLwWFDdgEecaBHkKhmsSnANVOXxZfT#" {
		for count := 1; count <= 6; count++ {
			for _, millis := range instants {
				q.add("format", format, millis, strings.Repeat(string(letter), count), "-03:30")
			}
			q.add("format", format, "0", strings.Repeat(string(letter), count), "UTC")
		}
	}
	for _, zone := range strings.Fields(`UTC GMT Z UT utc EST PST Local +2 +02 -0230 +02:30:15 +19 +2:00 GMT+2 UTC-03:30 GMT+0 GMT0 Etc/GMT+5 Etc/UTC EST5EDT
		America/Los_Angeles America/Phoenix America/Toronto America/Sao_Paulo Europe/London Europe/Berlin Europe/Helsinki Asia/Seoul Asia/Shanghai
		Asia/Kolkata Asia/Singapore Australia/Melbourne asia/seoul ../UTC Europe`) {
		q.add("format", format, "1609459200000", "HH:mm z zzzz VV XXXXX", zone)
		q.add("format", format, "1593604800120", "HH:mm z zzzz O", zone)
	}
	for _, pattern := range words(`
		'o''clock' h''¦'open¦yyyy[-MM[-dd¦yyyy]¦ppd ppH¦pd¦p¦yyyy년 M월¦{`) {
		q.add("format", format, "1609112999007", pattern, "UTC")
	}
	for _, pair := range words(`
		2024-05-06 07:08:09=yyyy-MM-dd HH:mm:ss¦2024-5-6=yyyy-MM-dd¦2024-5-6=y-M-d¦24-05-06=yy-MM-dd¦24-05-06=yyyy-MM-dd¦20240506=yyyyMMdd
		20240506070809123=yyyyMMddHHmmssSSS¦2024056=yyyyMMd¦506=Mdd¦+12024-05-06=yyyy-MM-dd¦12024-05-06=yyyy-MM-dd¦-0044-03-15=uuuu-MM-dd
		0044-03-15 BC=yyyy-MM-dd G¦2021-02-30=yyyy-MM-dd¦2021-02-32=yyyy-MM-dd¦2021-13-01=yyyy-MM-dd¦2021-00-10=yyyy-MM-dd¦2021-02-03x=yyyy-MM-dd
		2020-366=yyyy-DDD¦2021-366=yyyy-DDD¦366=DDD¦45=D¦02-29=MM-dd¦2024-05=yyyy-MM¦2024=yyyy¦31=dd¦Mon=EEE¦2024-05-06=YYYY-MM-dd
		2024-19-Mon=YYYY-ww-EEE¦2024-19-2=YYYY-ww-e¦Mon 06 may 2024=EEE dd MMM yyyy¦Tue 06 May 2024=EEE dd MMM yyyy¦06 January 2024=dd MMMM yyyy
		06 Jan 2024=dd MMMM yyyy¦06 January 2024=dd MMM yyyy¦Monday 2024-05-06=EEEE yyyy-MM-dd¦2024 Q2=yyyy QQQ¦2024-05-06t07=yyyy-MM-dd'T'HH
		2024-05-06 24:00=yyyy-MM-dd HH:mm¦24:00=HH:mm¦24:01=HH:mm¦24:30=kk:mm¦12:30 am=hh:mm a¦12:30 PM=hh:mm a¦12:30=hh:mm¦03:30=hh:mm¦13:30 PM=HH:mm a
		13:30 AM=HH:mm a¦11 pm=KK a¦07=HH¦07 09=HH ss¦08:09=mm:ss¦07:08:09.1=HH:mm:ss.SSS¦07:08:09.123456=HH:mm:ss.SSSSSS¦07:08:09.5=HH:mm:ss.S
		07:08:60=HH:mm:ss¦3600000=A¦2024-05-06=yyyy-MM-dd[ HH:mm[:ss]]¦2024-05-06 07:08=yyyy-MM-dd[ HH:mm[:ss]]¦2024-05-06 07=yyyy-MM-dd[ HH:mm]
		2024-05- 6=yyyy-MM-ppd¦2024-05-06 07:08 Z=yyyy-MM-dd HH:mm X¦2024-05-06 07:08 +0530=yyyy-MM-dd HH:mm X¦2024-05-06 07:08 +05:30=yyyy-MM-dd HH:mm X
		2024-05-06 07:08 -05:30=yyyy-MM-dd HH:mm XXX¦2024-05-06 07:08 +05=yyyy-MM-dd HH:mm XXX¦2024-05-06 07:08 Z=yyyy-MM-dd HH:mm Z
		2024-05-06 07:08 +0000=yyyy-MM-dd HH:mm Z¦2024-05-06 07:08 GMT+2=yyyy-MM-dd HH:mm O¦2024-05-06 07:08 GMT=yyyy-MM-dd HH:mm ZZZZ
		2024-05-06 07:08 PST=yyyy-MM-dd HH:mm z¦2024-01-06 07:08 CEST=yyyy-MM-dd HH:mm z¦2024-05-06 07:08 UTC=yyyy-MM-dd HH:mm z
		2024-05-06 07:08 GMT+02:00=yyyy-MM-dd HH:mm z¦2024-05-06 07:08 Asia/Seoul=yyyy-MM-dd HH:mm z¦2024-05-06 07:08 Asia/Seoul=yyyy-MM-dd HH:mm VV
		2024-05-06 07:08 Mars/Base=yyyy-MM-dd HH:mm VV¦2024-03-31 02:30=yyyy-MM-dd HH:mm
		2024-10-27 03:30=yyyy-MM-dd HH:mm¦1582-10-04=yyyy-MM-dd¦1500-02-29=yyyy-MM-dd¦0001-01-01=yyyy-MM-dd
		2024- 5- 6=yyyy-MM-dd¦5/6/99=M/d/yy¦5/6/2024=M/d/yy¦2024-05-06 00:00=yyyy-MM-dd HH:mm¦2024-05-06 02:00 +0200=yyyy-MM-dd HH:mm Z¦=yyyy¦=`) {
		text, pattern, _ := strings.Cut(pair, "=")
		for _, text := range withOtherNumbers(text) {
			q.add("instant", "STRINGTOTIMESTAMP(%s, %s, %s)", text, pattern, "Europe/Paris")
			q.add("date", "STRINGTODATE(%s, %s)", text, pattern)
			q.add("legacy", "UNIX_DATE(PARSE_DATE(%s, %s))", text, pattern)
			if !strings.ContainsAny(pattern, "yYuMdDE") {
				q.add("time", "FORMAT_TIME(PARSE_TIME(%s, %s), 'A')", text, pattern)
			}
		}
	}
	return q
}

// withOtherNumbers returns a text, and its variants in which one short number is at or just past the edge of some field.
func withOtherNumbers(text string) []string {
	texts := []string{text}
	for _, at := range regexp.MustCompile(`\b\d\d?\b`).FindAllStringIndex(text, -1) {
		for _, number := range strings.Fields("0 00 01 12 13 18 19 24 25 29 31 32 53 54 60") {
			texts = append(texts, text[:at[0]]+number+text[at[1]:])
		}
	}
	return texts
}

func regexpQuestions() (q questions) {
	texts := []string{"", "baaac", "Ab_9 é٣-x.y\v]^&\u00a0🌊", "one two\r\nthree\u2028aa\n", "k=v; $5,00,,"}
	for _, pattern := range words(`
		a*¦a*?¦a++c¦(?>a|aa)c¦.¦(?s).¦(?d).¦^¦$¦(?m)^¦(?m)$¦\Z¦\z¦\A.¦\b¦\B¦\d¦\D+¦\w+¦\W¦\s¦\S+¦\h¦\v¦\R¦(?U)\w+¦¦,¦,*¦\.¦\|¦\Q.y\E¦\Q$5
		[a-c]¦[^a-c]¦[\w&&[^a]]¦[a-z&&[^aeiou]]+¦[a[0-9]]¦[^a[0-9]]¦[\S\n]¦[^\W_]¦[]a]¦[^]a]¦[a-]¦[-a]¦[\^&]¦[.$]¦[\d-x]¦[a-z&&b-d&&c]¦[[:alpha:]]
		\p{Alpha}¦\p{Punct}¦\P{Lower}¦\p{L}¦\pL¦\p{Lu}¦\p{IsAlphabetic}¦\p{IsLatin}¦\p{javaLowerCase}¦[\p{Digit}x]¦\p{Nope}¦\x41¦\x{1F30A}¦\u00e9¦\uD83C\uDF0A¦\0101¦\cM
		(?i)aB¦(?i:a)B¦((?i)a)B¦(?x) a a # two¦(?<=a)a¦(?<!a)a¦a(?=c)¦a(?!a)¦(a)\1¦(a)\11¦(?<n>a)\k<n>¦a{2}¦a{1,2}?¦a{2,}+¦a{¦a{,2}¦a}¦(¦)¦[¦*¦\y¦\¦[b-a]¦(?z)`) {
		for _, text := range texts {
			// Java can find an empty match between the halves of a character.
			if matchesEmpty := strings.ContainsAny(pattern, "*B") || pattern == ""; !matchesEmpty || !strings.Contains(text, "🌊") {
				q.add("replace", "REGEXP_REPLACE(%s, %s, %s)", text, pattern, "<$0>")
				q.add("split", "REGEXP_SPLIT_TO_ARRAY(%s, %s)", text, pattern)
			}
		}
	}
	for _, replacement := range words(`
		$2$1¦${key}¦$10¦$4¦$3¦${nope}¦${1}¦$¦$x¦\$1¦\\¦\¦\é`) {
		q.add("replace", "REGEXP_REPLACE(%s, %s, %s)", "k=v;", `(?<key>\w)=(\w)(x)?`, replacement)
		q.add("replace", "REGEXP_REPLACE(%s, %s, %s)", "none", `=`, replacement)
	}
	return q
}

func textQuestions() (q questions) {
	for _, url := range words(`
		http://h¦HTTP://u:p@Host.Example:80/a/b?x=1&y#f¦http://h:/¦http://h:x/¦http://a_b:80/p¦http://[::1]:8/p¦http://[zz]/¦http://1.2.3.4¦http://1.2.3.400
		http://h.9x/¦http://9x/¦http://-h/¦http://h./¦http://a@b@c/¦http://¦http:///p¦http://?q¦file:/p¦mailto:a@b?x#f¦x:¦:x¦1x:y¦a/b:c¦//h/p¦¦?¦#¦/p%20%C3%A9%FF?%26+#%41
		/a b¦/a|b¦/a%2¦/a[0]¦/?a[0]=1¦/#a#b¦http://h/한글?é¦http://한글.kr/¦www.example.com¦h:80¦http://h:99999999999/`) {
		q.add("uri", `ARRAY[URL_EXTRACT_PROTOCOL(%[1]s), URL_EXTRACT_HOST(%[1]s), CAST(URL_EXTRACT_PORT(%[1]s) AS STRING),
			URL_EXTRACT_PATH(%[1]s), URL_EXTRACT_QUERY(%[1]s), URL_EXTRACT_FRAGMENT(%[1]s)]`, url)
	}
	for _, text := range []string{"Straße ﬁn", "İı", "ΟΔΟΣ Σ όσος", "ǅ ŉ 한"} {
		q.add("case", "UCASE(%[1]s) + LCASE(%[1]s)", text)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		x := strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(9)-3), 'f', random.IntN(7), 64)
		q.add("decimal", "CAST(CAST(%s AS DOUBLE) AS DECIMAL(12, 4))", x)
		q.add("round", "ROUND(CAST(%s AS DOUBLE), 2)", x)
	}
	return q
}

func realQuestions() (q questions) {
	random := rand.New(rand.NewPCG(3, 4))
	number := func() string {
		return strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(3)-1), 'f', 4, 64)
	}
	for range 400 {
		for _, name := range strings.Fields("exp sqrt cbrt sin cos tan asin acos atan sinh cosh tanh") {
			q.add(name, name+"(CAST(%s AS DOUBLE))", number())
		}
		q.add("log", "LN(CAST(%s AS DOUBLE))", number())
		q.add("toDegrees", "DEGREES(CAST(%s AS DOUBLE))", number())
		q.add("toRadians", "RADIANS(CAST(%s AS DOUBLE))", number())
		q.add("pow", "POWER(CAST(%s AS DOUBLE), CAST(%s AS DOUBLE))", number(), number())
		q.add("atan2", "ATAN2(CAST(%s AS DOUBLE), CAST(%s AS DOUBLE))", number(), number())
	}
	return q
}
