package fn

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/javatime"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// timeTextFuncs are those that take one of Java's date patterns.
func timeTextFuncs() []Func {
	return []Func{{
		Name: "FORMAT_TIMESTAMP",
		Doc:  "Writes a timestamp by a date pattern, in a zone that is GMT by default.",
		Examples: []Example{
			{`FORMAT_TIMESTAMP('2024-07-01T12:00', 'EEE d MMM yyyy HH:mm z')`, `Mon 1 Jul 2024 12:00 GMT`},
			{`FORMAT_TIMESTAMP('2024-07-01T12:00', 'yyyy-MM-dd''T''HH:mmXXX', 'Asia/Seoul')`, `2024-07-01T21:00+09:00`},
		},
		Overloads: zoned("timestamp TIMESTAMP, pattern STRING | zone STRING -> STRING", javatime.GMT(), formatInstant),
	}, {
		Name:      "FORMAT_DATE",
		Doc:       "Writes a date by a date pattern.",
		Examples:  []Example{{`FORMAT_DATE('2024-07-01', 'MMMM d, yyyy')`, `July 1, 2024`}},
		Overloads: formatting("date DATE, pattern STRING -> STRING", (*javatime.Layout).AppendDate),
	}, {
		Name:      "FORMAT_TIME",
		Doc:       "Writes a time by a date pattern.",
		Examples:  []Example{{`FORMAT_TIME('15:04:05.678', 'h:mm:ss.SS a')`, `3:04:05.67 PM`}},
		Overloads: formatting("time TIME, pattern STRING -> STRING", (*javatime.Layout).AppendTime),
	}, {
		Name: "PARSE_TIMESTAMP",
		Doc:  "Reads a timestamp by a date pattern, in any letter case. Missing parts come from 1970-01-01 00:00. A zone in the text outranks the argument, which is GMT by default.",
		Examples: []Example{
			{`PARSE_TIMESTAMP('20240701 2100', 'yyyyMMdd HHmm', 'Asia/Seoul')`, `2024-07-01T12:00:00.000`},
			{`PARSE_TIMESTAMP('jul 2024 +02', 'MMM yyyy X')`, `2024-06-30T22:00:00.000`},
		},
		Overloads: zoned("text STRING, pattern STRING | zone STRING -> TIMESTAMP", javatime.GMT(), parseInstant(row.Timestamp)),
	}, {
		Name:      "PARSE_DATE",
		Doc:       "Reads a date by a pattern of Java's lenient SimpleDateFormat: a day or month out of range rolls over, and text after the pattern is ignored.",
		Examples:  []Example{{`PARSE_DATE('1 July 2024', 'dd MMM yyyy')`, `2024-07-01`}, {`PARSE_DATE('2021-02-30', 'yyyy-MM-dd')`, `2021-03-02`}},
		Overloads: withCompiled("text STRING, pattern STRING -> DATE", 1, javatime.CompileLegacy, parseLegacyDate),
	}, {
		Name:      "PARSE_TIME",
		Doc:       "Reads a time by a date pattern, in any letter case.",
		Examples:  []Example{{`PARSE_TIME('3:04:05 pm', 'h:mm:ss a')`, `15:04:05`}},
		Overloads: parsing("text STRING, pattern STRING -> TIME", row.Time, (*javatime.Layout).ParseTime),
	}, {
		Name:      "TIMESTAMPTOSTRING",
		Doc:       "Writes epoch milliseconds as FORMAT_TIMESTAMP does, by default in UTC. ksqlDB deprecates it.",
		Examples:  []Example{{`TIMESTAMPTOSTRING(0, 'yyyy HH:mm z', 'America/New_York')`, `1969 19:00 EST`}},
		Overloads: zoned("millis! BIGINT, pattern STRING | zone STRING -> STRING", javatime.UTC(), formatInstant),
	}, {
		Name:      "STRINGTOTIMESTAMP",
		Doc:       "Reads epoch milliseconds as PARSE_TIMESTAMP does. ksqlDB deprecates it.",
		Examples:  []Example{{`STRINGTOTIMESTAMP('00:01.500', 'mm:ss.SSS')`, `1500`}},
		Overloads: zoned("text! STRING, pattern! STRING | zone! STRING -> BIGINT", javatime.UTC(), parseInstant(row.BigInt)),
	}, {
		Name:      "DATETOSTRING",
		Doc:       "Writes epoch days as FORMAT_DATE does. ksqlDB deprecates it.",
		Examples:  []Example{{`DATETOSTRING(31, 'dd/MM/yy')`, `01/02/70`}},
		Overloads: formatting("days! INT, pattern STRING -> STRING", (*javatime.Layout).AppendDate),
	}, {
		Name:      "STRINGTODATE",
		Doc:       "Reads a whole date by a date pattern, as epoch days. ksqlDB deprecates it.",
		Examples:  []Example{{`STRINGTODATE('01/02/1970', 'dd/MM/yyyy')`, `31`}},
		Overloads: parsing("text! STRING, pattern! STRING -> INT", row.Int, (*javatime.Layout).ParseDate),
	}}
}

// TimestampParser compiles the pattern of a TIMESTAMP_FORMAT property. The parser
// gives epoch milliseconds, reads in UTC by default, and is safe for concurrent use.
func TimestampParser(pattern string) (func(text string) (millis int64, err error), error) {
	layout, err := javatime.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return func(text string) (int64, error) { return layout.ParseInstant(text, javatime.UTC()) }, nil
}

// zoned declares a function of a value, a pattern and an optional zone.
func zoned(signature string, fallback javatime.Zone, body func(*javatime.Layout, row.Value, javatime.Zone) (row.Value, error)) []Overload {
	return specialized(signature, func(*Call) Body {
		zoneOf := Remember(javatime.ParseZone)
		return compiling(1, javatime.Compile, func(layout *javatime.Layout, a row.Row) (row.Value, error) {
			if len(a) == 2 {
				return body(layout, a[0], fallback)
			}
			zone, err := zoneOf(a[2])
			if err != nil {
				return row.Value{}, err
			}
			return body(layout, a[0], zone)
		})
	})
}

// usualTimeText is room enough for most formatted times, so that each takes one allocation.
const usualTimeText = 32

func formatInstant(layout *javatime.Layout, v row.Value, zone javatime.Zone) (row.Value, error) {
	b, err := layout.AppendInstant(make([]byte, 0, usualTimeText), v.Int(), zone)
	return row.ViewString(b), err
}

func parseInstant(kind row.Kind) func(*javatime.Layout, row.Value, javatime.Zone) (row.Value, error) {
	return func(layout *javatime.Layout, v row.Value, zone javatime.Zone) (row.Value, error) {
		millis, err := layout.ParseInstant(v.Text(), zone)
		return row.NewInteger(kind, millis), err
	}
}

func formatting(signature string, format func(*javatime.Layout, []byte, int64) ([]byte, error)) []Overload {
	return withCompiled(signature, 1, javatime.Compile, func(layout *javatime.Layout, a row.Row) (row.Value, error) {
		b, err := format(layout, make([]byte, 0, usualTimeText), a[0].Int())
		return row.ViewString(b), err
	})
}

func parsing(signature string, kind row.Kind, parse func(*javatime.Layout, string) (int64, error)) []Overload {
	return withCompiled(signature, 1, javatime.Compile, func(layout *javatime.Layout, a row.Row) (row.Value, error) {
		n, err := parse(layout, a[0].Text())
		return narrowed(kind, n, err)
	})
}

func parseLegacyDate(layout *javatime.LegacyLayout, a row.Row) (row.Value, error) {
	millis, err := layout.ParseInstant(a[0].Text())
	if err == nil && millis%value.MillisPerDay != 0 {
		return fail("%s has a time of day: use PARSE_TIMESTAMP", value.Quote(a[0].Text()))
	}
	return narrowed(row.Date, millis/value.MillisPerDay, err)
}

// narrowed returns n as a value of a kind that has 32 bits.
func narrowed(kind row.Kind, n int64, err error) (row.Value, error) {
	if err == nil && n != int64(int32(n)) {
		return fail("the date is too far from 1970")
	}
	return row.NewInteger(kind, n), err
}
