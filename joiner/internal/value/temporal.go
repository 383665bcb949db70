package value

import (
	"fmt"
	"strings"
	"time"
)

// MillisPerDay is the length of every day: Java's time has no leap seconds.
const MillisPerDay = 24 * 60 * 60 * 1000

// SplitTimestamp returns a TIMESTAMP's DATE and TIME, in UTC.
func SplitTimestamp(millis int64) (days, ofDay int64) {
	days, ofDay = millis/MillisPerDay, millis%MillisPerDay
	if ofDay < 0 {
		return days - 1, ofDay + MillisPerDay
	}
	return days, ofDay
}

// appendTimestamp appends epoch milliseconds as 2020-05-26T07:08:09.000, in UTC.
func appendTimestamp(dst []byte, millis int64) []byte {
	days, ofDay := SplitTimestamp(millis)
	return time.UnixMilli(ofDay).UTC().AppendFormat(AppendDate(dst, days), "T15:04:05.000")
}

// AppendDate appends epoch days as 2020-05-26.
func AppendDate(dst []byte, days int64) []byte {
	t := time.Unix(days*(MillisPerDay/1000), 0).UTC()
	if t.Year() > 9999 {
		dst = append(dst, '+')
	}
	return t.AppendFormat(dst, time.DateOnly)
}

// AppendTime appends milliseconds of the day as ksqlDB does: 07:08:09 with no
// fraction, or 07:08 when the seconds are zero.
func AppendTime(dst []byte, millis int64) []byte {
	t := time.UnixMilli(millis).UTC()
	if t.Second() == 0 {
		return t.AppendFormat(dst, "15:04")
	}
	return t.AppendFormat(dst, time.TimeOnly)
}

// ParseTimestamp reads any start of 2020-05-26T07:08:09.000, and after a T an optional
// offset, as epoch milliseconds.
func ParseTimestamp(s string) (int64, error) {
	date, clock, _ := strings.Cut(s, "T")
	offset := "Z"
	if i := strings.IndexAny(clock, "+-Z"); i >= 0 {
		clock, offset = clock[:i], clock[i:]
	}
	const midnight = "00:00:00.000"
	clock += midnight[min(len(clock), len(midnight)):]
	var nextDay int64
	if clock == "24:00:00.000" {
		clock, nextDay = midnight, 1
	}
	offsetLayout := "Z07:00"
	if !strings.Contains(offset, ":") {
		offsetLayout = "Z0700"[:min(max(len(offset), 3), 5)]
	}
	t, err := time.Parse("2006-01-02 15:04:05.000"+offsetLayout, "1970-01-01 "+clock+offset)
	days, ok := clampedDate(completeDate(date))
	if err != nil || !ok || len(clock) != len(midnight) || clock[2] != ':' {
		return 0, fmt.Errorf("%s is not a timestamp: write it as 2020-05-26T07:08:09.000, or a start of that, with an optional offset such as +02:00", Quote(s))
	}
	return (days+nextDay)*MillisPerDay + t.UnixMilli(), nil
}

func completeDate(s string) string {
	if dashes := strings.Count(s, "-"); dashes < 2 {
		return s + "-01-01"[3*dashes:]
	}
	return s
}

// clampedDate reads a day past the end of its month, up to 31, as the month's last.
func clampedDate(s string) (days int64, ok bool) {
	t, err := time.Parse(time.DateOnly, s)
	if err != nil && len(s) == len(time.DateOnly) && (s[7:] == "-29" || s[7:] == "-30" || s[7:] == "-31") {
		t, err = time.Parse("2006-01", s[:7])
		t = t.AddDate(0, 1, -1)
	}
	return t.UnixMilli() / MillisPerDay, err == nil
}

// ParseDate reads 2020, 2020-05 or 2020-05-26 as epoch days.
func ParseDate(s string) (int64, error) {
	t, err := time.Parse(time.DateOnly, completeDate(s))
	if err != nil {
		return 0, fmt.Errorf("%s is not a date: write it as 2020-05-26, 2020-05 or 2020", Quote(s))
	}
	return t.UnixMilli() / MillisPerDay, nil
}

// ParseTime reads 07:08, 07:08:09 or 07:08:09.123 as milliseconds of the day.
func ParseTime(s string) (int64, error) {
	layout := time.TimeOnly
	if len(s) == len("15:04") {
		layout = "15:04"
	}
	t, err := time.Parse(layout, s)
	if err != nil || s[2] != ':' || len(s) > len("15:04:05.000000000") || strings.Contains(s, ",") {
		return 0, fmt.Errorf("%s is not a time: write it as 07:08, 07:08:09 or 07:08:09.123", Quote(s))
	}
	_, ofDay := SplitTimestamp(t.UnixMilli())
	return ofDay, nil
}
