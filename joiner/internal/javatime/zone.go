package javatime

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // zones work on a machine without zone files
)

// Zone is a time zone and the id that Java knows it by.
type Zone struct {
	id       string
	location *time.Location
	fixed    bool // an offset, with or without a prefix such as GMT
}

// UTC returns the zone UTC.
func UTC() Zone { return Zone{id: "UTC", location: time.UTC, fixed: true} }

// GMT returns the zone GMT, which differs from UTC in the name that it prints.
func GMT() Zone { return Zone{id: "GMT", location: time.UTC, fixed: true} }

// OffsetAt returns how many seconds the zone is ahead of UTC at an instant.
func (z Zone) OffsetAt(epochMillis int64) int {
	_, offset := time.UnixMilli(epochMillis).In(z.location).Zone()
	return offset
}

// ParseZone reads a tz id such as Europe/Paris, or Z, or an offset with or without GMT, UTC or UT before it.
func ParseZone(id string) (Zone, error) {
	if z, rest, ok := cutFixedZone(id); ok && rest == "" {
		return z, nil
	}
	if z, ok := loadZone(id); ok {
		return z, nil
	}
	return Zone{}, fmt.Errorf("%.60q is not a time zone: use an id such as Europe/Paris or UTC, or an offset such as +02:00", id)
}

func offsetZone(prefix string, seconds int) Zone {
	id := prefix
	if seconds != 0 || prefix == "" {
		id = string(offsetStyle{colon: true, minutes: true, seconds: true, zero: "Z"}.append([]byte(prefix), seconds))
	}
	return Zone{id: id, location: time.FixedZone(id, seconds), fixed: true}
}

// cutFixedZone reads from the start of s a zone whose offset never changes.
func cutFixedZone(s string) (z Zone, rest string, ok bool) {
	if rest, ok := strings.CutPrefix(s, "Z"); ok {
		return offsetZone("", 0), rest, true
	}
	prefix := ""
	for _, name := range [...]string{"UT", "UTC", "GMT"} {
		if strings.HasPrefix(s, name) {
			prefix = name
		}
	}
	s = s[len(prefix):]
	seconds, rest, ok := offsetStyle{colon: strings.Index(s, ":") == 3, seconds: true}.cut(s)
	if len(s) == 2 && (s[0] == '+' || s[0] == '-') {
		seconds, rest, ok = offsetStyle{}.cut(s[:1] + "0" + s[1:])
	}
	return offsetZone(prefix, seconds), rest, ok || prefix != ""
}

func inZoneID(r rune) bool { return isLetter(r) || isDigit(r) || strings.ContainsRune("/_+-", r) }

func loadZone(id string) (Zone, bool) {
	// Go knows these names too, but Java does not.
	foreign := id == "Local" || id == "EST" || id == "MST" || id == "HST" || id == "ROC" || id == "Factory"
	if foreign || id == "" || id[0] < 'A' || id[0] > 'Z' || strings.ContainsFunc(id, func(r rune) bool { return !inZoneID(r) }) {
		return Zone{}, false
	}
	location, err := time.LoadLocation(id)
	return Zone{id: id, location: location}, err == nil
}

// instant returns when the zone's clocks show a wall time, both in seconds of the epoch.
// A time that is skipped moves forward, and one that repeats takes its first showing.
func (z Zone) instant(wall int64) int64 {
	offsetAt := func(seconds int64) int64 {
		_, offset := time.Unix(seconds, 0).In(z.location).Zone()
		return int64(offset)
	}
	before := offsetAt(wall - secondsPerDay)
	if z.fixed || offsetAt(wall-before) == before {
		return wall - before
	}
	if after := offsetAt(wall + secondsPerDay); offsetAt(wall-after) == after {
		return wall - after
	}
	return wall - before
}
