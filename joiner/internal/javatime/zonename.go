package javatime

import (
	"strings"
	"sync"
	"time"
)

// namedZone gives the English names of a zone, and of others that keep its time.
type namedZone struct {
	id             string
	standardOffset float64 // hours
	// Both lists are standard time and then, if there is one, summer time.
	short, long []string
	zone        func() (Zone, bool)
}

// namedZones lists the zones whose names are in common use. Where two share a short name, the first has it when parsing.
var namedZones = sync.OnceValue(func() []namedZone {
	named := func(id string, offset float64, short, long string) namedZone {
		z := namedZone{id: id, standardOffset: offset, short: strings.Fields(short), long: []string{long + " Time"}}
		if region, summer, ok := strings.Cut(long, "/"); ok {
			z.long = []string{region + " Standard Time", region + " " + summer + " Time"}
		}
		z.zone = sync.OnceValues(func() (Zone, bool) { return loadZone(id) })
		return z
	}
	london := named("Europe/London", 0, "GMT BST", "")
	london.long = []string{"Greenwich Mean Time", "British Summer Time"}
	return []namedZone{
		named("UTC", 0, "UTC", "Coordinated Universal"),
		named("GMT", 0, "GMT", "Greenwich Mean"),
		named("America/Los_Angeles", -8, "PST PDT", "Pacific/Daylight"),
		named("America/Denver", -7, "MST MDT", "Mountain/Daylight"),
		named("America/Chicago", -6, "CST CDT", "Central/Daylight"),
		named("America/New_York", -5, "EST EDT", "Eastern/Daylight"),
		named("America/Halifax", -4, "AST ADT", "Atlantic/Daylight"),
		named("America/St_Johns", -3.5, "NST NDT", "Newfoundland/Daylight"),
		named("America/Anchorage", -9, "AKST AKDT", "Alaska/Daylight"),
		named("Pacific/Honolulu", -10, "HST", "Hawaii-Aleutian Standard"),
		named("America/Sao_Paulo", -3, "BRT BRST", "Brasilia/Summer"),
		named("America/Argentina/Buenos_Aires", -3, "ART ARST", "Argentina/Summer"),
		named("America/Bogota", -5, "COT", "Colombia Standard"),
		named("America/Lima", -5, "PET", "Peru Standard"),
		named("America/Santiago", -4, "CLT CLST", "Chile/Summer"),
		london,
		named("Europe/Lisbon", 0, "WET WEST", "Western European/Summer"),
		named("Europe/Paris", 1, "CET CEST", "Central European/Summer"),
		named("Europe/Bucharest", 2, "EET EEST", "Eastern European/Summer"),
		named("Europe/Moscow", 3, "MSK MSD", "Moscow/Summer"),
		named("Europe/Istanbul", 3, "TRT", "Turkey"),
		named("Africa/Lagos", 1, "WAT", "West Africa Standard"),
		named("Africa/Maputo", 2, "CAT", "Central Africa"),
		named("Africa/Nairobi", 3, "EAT", "East Africa"),
		named("Africa/Johannesburg", 2, "SAST", "South Africa Standard"),
		named("Asia/Kolkata", 5.5, "IST", "India Standard"),
		named("Asia/Jerusalem", 2, "IST IDT", "Israel/Daylight"),
		named("Asia/Dubai", 4, "GST", "Gulf Standard"),
		named("Asia/Karachi", 5, "PKT", "Pakistan Standard"),
		named("Asia/Bangkok", 7, "ICT", "Indochina"),
		named("Asia/Ho_Chi_Minh", 7, "ICT", "Indochina"),
		named("Asia/Jakarta", 7, "WIB", "Western Indonesia"),
		named("Asia/Singapore", 8, "SGT", "Singapore Standard"),
		named("Asia/Kuala_Lumpur", 8, "MYT", "Malaysia"),
		named("Asia/Manila", 8, "PST", "Philippine Standard"),
		named("Asia/Shanghai", 8, "CST", "China Standard"),
		named("Asia/Taipei", 8, "CST", "Taipei Standard"),
		named("Asia/Hong_Kong", 8, "HKT", "Hong Kong Standard"),
		named("Asia/Seoul", 9, "KST KDT", "Korean/Daylight"),
		named("Asia/Tokyo", 9, "JST", "Japan Standard"),
		named("Australia/Perth", 8, "AWST AWDT", "Australian Western/Daylight"),
		named("Australia/Adelaide", 9.5, "ACST ACDT", "Australian Central/Daylight"),
		named("Australia/Sydney", 10, "AEST AEDT", "Australian Eastern/Daylight"),
		named("Pacific/Auckland", 12, "NZST NZDT", "New Zealand/Daylight"),
	}
})

// appendZoneName appends the name of z at t, or else its abbreviation or its offset from GMT.
func appendZoneName(dst []byte, z Zone, t time.Time, long bool) []byte {
	abbreviation, offset := t.Zone()
	if z.fixed {
		abbreviation = z.id
	}
	var name string
	for _, named := range namedZones() {
		for season, short := range named.short {
			same := named.id == z.id || name == "" && short == abbreviation
			if same && int(named.standardOffset*3600)+season*3600 == offset {
				if name = short; long {
					name = named.long[season]
				}
			}
		}
	}
	switch {
	case name != "":
		return append(dst, name...)
	case z.fixed || !long && isLetter(rune(abbreviation[0])):
		return append(dst, abbreviation...)
	}
	return offsetStyleOf('O', 4).append(dst, offset)
}

// cutZoneName reads the longest zone name at the start of text, and gives the offset that it stands for.
func cutZoneName(text string, long bool) (z Zone, offset int, rest string, ok bool) {
	rest = text
	for _, named := range namedZones() {
		names := named.short
		if long {
			names = named.long
		}
		for season, name := range names {
			if after, found := cutFold(text, name); found && len(after) < len(rest) {
				z, ok = named.zone()
				offset, rest = int(named.standardOffset*3600)+season*3600, after
			}
		}
	}
	return z, offset, rest, ok
}
