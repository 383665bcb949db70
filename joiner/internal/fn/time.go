package fn

import (
	"slices"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/javatime"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func timeFuncs() []Func {
	return slices.Concat([]Func{{
		Name:     "UNIX_TIMESTAMP",
		Doc:      "Returns a timestamp, or the time now, in epoch milliseconds.",
		Examples: []Example{{`UNIX_TIMESTAMP('1970-01-01T00:01')`, `60000`}, {`UNIX_TIMESTAMP() > 0`, `true`}},
		Overloads: scalar("| timestamp TIMESTAMP -> BIGINT", func(a row.Row) (row.Value, error) {
			if len(a) == 0 {
				return row.NewBigInt(time.Now().UnixMilli()), nil
			}
			return row.NewBigInt(a[0].Int()), nil
		}),
	}, {
		Name:     "UNIX_DATE",
		Doc:      "Returns a date, or today in UTC, in epoch days.",
		Examples: []Example{{`UNIX_DATE('1970-02-01')`, `31`}, {`UNIX_DATE() > 0`, `true`}},
		Overloads: scalar("| date DATE -> INT", func(a row.Row) (row.Value, error) {
			if len(a) == 0 {
				return integer(int(time.Now().UnixMilli() / value.MillisPerDay))
			}
			return integer(int(a[0].Int()))
		}),
	}, {
		Name:      "FROM_UNIXTIME",
		Doc:       "Returns the timestamp of epoch milliseconds.",
		Examples:  []Example{{`FROM_UNIXTIME(1500)`, `1970-01-01T00:00:01.500`}},
		Overloads: scalar("millis BIGINT -> TIMESTAMP", relabel(row.Timestamp)),
	}, {
		Name:      "FROM_DAYS",
		Doc:       "Returns the date of epoch days.",
		Examples:  []Example{{`FROM_DAYS(365)`, `1971-01-01`}},
		Overloads: scalar("days! INT -> DATE", relabel(row.Date)),
	}, {
		Name:      "CONVERT_TZ",
		Doc:       "Shifts a timestamp by the difference between two zones' offsets at that instant.",
		Examples:  []Example{{`CONVERT_TZ('2024-07-01T12:00', 'Europe/Paris', 'Asia/Seoul')`, `2024-07-01T19:00:00.000`}},
		Overloads: specialized("timestamp TIMESTAMP, from STRING, to STRING -> TIMESTAMP", convertZone),
	}},
		shifts(row.Timestamp, "A day is 24 hours.", `HOURS, 36, '2024-03-01'`, `2024-03-02T12:00:00.000`, `2024-02-28T12:00:00.000`,
			func(millis, by int64) int64 { return millis + by }),
		shifts(row.Date, "Part of a day is rounded toward 1970.", `DAYS, 1, '2024-03-01'`, `2024-03-02`, `2024-02-29`,
			func(days, by int64) int64 { return int64(int32((days*value.MillisPerDay + by) / value.MillisPerDay)) }),
		shifts(row.Time, "It wraps around midnight.", `MINUTES, 90, '23:00'`, `00:30`, `21:30`,
			func(millis, by int64) int64 {
				_, ofDay := value.SplitTimestamp(millis + by)
				return ofDay
			}))
}

func relabel(kind row.Kind) Body {
	return func(a row.Row) (row.Value, error) { return row.NewInteger(kind, a[0].Int()), nil }
}

// shifts declares the functions that add to and subtract from a value of one kind.
func shifts(kind row.Kind, note, example, added, subtracted string, shift func(from, byMillis int64) int64) []Func {
	typ := kind.String()
	declaration := func(suffix, verb, result string, sign int64) Func {
		return Func{
			Name:     typ + suffix,
			Doc:      verb + " MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS. " + note,
			Examples: []Example{{typ + suffix + "(" + example + ")", result}},
			Overloads: scalar("unit UNIT, amount INT, "+strings.ToLower(typ)+" "+typ+" -> "+typ, func(a row.Row) (row.Value, error) {
				return row.NewInteger(kind, shift(a[2].Int(), sign*a[0].Int()*a[1].Int())), nil
			}),
		}
	}
	return []Func{declaration("ADD", "Adds", added, 1), declaration("SUB", "Subtracts", subtracted, -1)}
}

func convertZone(*Call) Body {
	toZone := Remember(javatime.ParseZone)
	return compiling(1, javatime.ParseZone, func(from javatime.Zone, a row.Row) (row.Value, error) {
		to, err := toZone(a[2])
		if err != nil {
			return row.Value{}, err
		}
		millis := a[0].Int()
		return row.NewInteger(row.Timestamp, millis+1000*int64(to.OffsetAt(millis)-from.OffsetAt(millis))), nil
	})
}
