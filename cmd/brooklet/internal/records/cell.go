package records

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const (
	digits       = "0123456789"
	millisPerDay = 24 * 60 * 60 * 1000
)

// appendCell appends a CSV cell as the JSON that a field of this kind takes.
func appendCell(dst []byte, cell string, kind row.Kind, decimalComma bool) ([]byte, error) {
	switch {
	case kind == row.Null, kind == row.String, kind == row.Bytes:
		return jsonrow.AppendString(dst, cell), nil
	case strings.EqualFold(cell, "null"):
		return append(dst, "null"...), nil
	case kind.Numeric():
		return appendNumber(dst, cell, kind, decimalComma)
	case kind.Temporal():
		n, err := parseTemporal(cell, kind)
		return strconv.AppendInt(dst, n, 10), err
	case kind == row.Boolean:
		switch strings.ToLower(cell) {
		case "true", "yes", "y", "t", "1":
			return append(dst, "true"...), nil
		case "false", "no", "n", "f", "0":
			return append(dst, "false"...), nil
		}
		return nil, fmt.Errorf("%q is neither true nor false", cell)
	}
	text, err := jsonrow.Compact(dst, []byte(cell))
	if err != nil {
		return nil, fmt.Errorf("write the %s as JSON: %w", kind, err)
	}
	return text, nil
}

// appendNumber refuses a separator of thousands, as 1,234 has two readings.
func appendNumber(dst []byte, cell string, kind row.Kind, decimalComma bool) ([]byte, error) {
	number := strings.Replace(strings.TrimPrefix(cell, "+"), "−", "-", 1)
	if decimalComma {
		number = strings.NewReplacer(",", ".", ".", ",").Replace(number)
	}
	number, negative := strings.CutPrefix(number, "-")
	if negative {
		dst = append(dst, '-')
	}
	start := len(dst)
	significant := strings.TrimLeft(number, "0")
	if significant != number && strings.IndexAny(significant, digits) != 0 || strings.HasPrefix(number, ".") {
		dst = append(dst, '0')
	}
	dst = append(dst, significant...)
	if strings.IndexAny(number, digits+".") != 0 || !jx.Valid(dst[start:]) {
		example := "1234.5"
		if decimalComma {
			example = "1234,5"
		} else if strings.Contains(cell, ",") {
			example += "; if commas stand for decimal points, add --decimal-comma"
		}
		return nil, fmt.Errorf("%q is not a plain number such as %s", cell, example)
	}
	if kind != row.Int && kind != row.BigInt || !bytes.ContainsAny(dst[start:], ".eE") {
		return dst, nil
	}
	// A spreadsheet writes 3.0 for 3. It also writes 1.2E+15 for an id whose last digits it has lost.
	whole, fraction, _ := bytes.Cut(dst[start:], []byte("."))
	if string(fraction) != "0" && string(fraction) != "00" {
		return nil, fmt.Errorf("%q is not a whole number in plain digits", cell)
	}
	return dst[:start+len(whole)], nil
}

// parseTemporal returns the number that schemas store for a date or a time. Digits alone may
// be a spreadsheet's count of days, seconds, or 20250331, so only a TIMESTAMP's milliseconds pass.
func parseTemporal(cell string, kind row.Kind) (int64, error) {
	if n, ok := parseInteger(cell); ok {
		if kind != row.Timestamp || n < 1e11 || n >= 1e13 {
			return 0, fmt.Errorf("the number %s could mean several times: write a date as 2025-03-31, and a time as 14:30:00", cell)
		}
		return n, nil
	}
	if kind == row.Time {
		t, err := ParseTime("1970-01-01 " + cell)
		if err != nil {
			return 0, fmt.Errorf("%q is not a time of day such as 14:30:00", cell)
		}
		return t.UnixMilli(), nil
	}
	t, err := ParseTime(cell)
	switch {
	case err != nil || kind == row.Timestamp:
		return t.UnixMilli(), err
	case t.UnixMilli()%millisPerDay != 0:
		return 0, fmt.Errorf("%q has a time of day, which a date cannot hold", cell)
	}
	return t.UnixMilli() / millisPerDay, nil
}

// parseInteger spares the making of an error for each date.
func parseInteger(text string) (n int64, ok bool) {
	if strings.LastIndexAny(text, "-/.:") > 0 {
		return 0, false
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

// ParseTime reads milliseconds since 1970, or a date with its year first and perhaps a time.
// That is in UTC unless it has an offset. Other orders of day and month are ambiguous.
func ParseTime(text string) (time.Time, error) {
	if millis, ok := parseInteger(text); ok {
		return time.UnixMilli(millis), nil
	}
	spaced := strings.Replace(text, "T", " ", 1)
	date := "2006-1-2"
	switch afterYear := spaced[min(len("2006"), len(spaced)):]; {
	case strings.HasPrefix(afterYear, "/"):
		date = "2006/1/2"
	case strings.HasPrefix(afterYear, ". "): // as Korean spreadsheets write it
		date, spaced = "2006. 1. 2", strings.TrimSuffix(spaced, ".")
	case strings.HasPrefix(afterYear, "."):
		date = "2006.1.2"
	}
	clocks := []string{" 15:04:05", " 15:04:05Z07:00", " 15:04", " 15:04Z07:00", " 15:04:05 Z07:00", " 3:04:05 PM", " 3:04 PM"}
	if !strings.Contains(text, ":") {
		clocks = []string{""}
	}
	for _, clock := range clocks {
		if t, err := time.Parse(date+clock, spaced); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date with its year first, such as 2025-03-31 or 2025-03-31T14:30:00+09:00", text)
}
