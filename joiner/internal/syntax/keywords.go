package syntax

import (
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	reservedWords = " ADVANCE ALL AND AS AT BEGINNING BETWEEN BY CASE CAST CATALOG CONNECTOR CONNECTORS CREATE DAYS" +
		" DECIMAL DELETE DESCRIBE DISTINCT DROP ELSE END EXISTS EXPORT EXTENDED FALSE FROM FULL GROUP HAVING HOPPING" +
		" HOURS IN INNER INSERT INTO IS JOIN LEFT LIKE LIMIT LIST LOAD MATERIALIZED MILLISECOND MILLISECONDS MINUTES" +
		" MONTHS NAMESPACE NOT NULL ON OR OUTER PAUSE PRINT PROPERTIES QUERIES QUERY RENAME RESUME RETENTION RIGHT RUN" +
		" SAMPLE SCRIPT SECONDS SELECT SIZE STREAM STREAMS TABLE TERMINATE THEN TO TOPIC TOPICS TRUE TUMBLING UNSET" +
		" VALUES VIEW WHEN WHERE WINDOW WITH WITHIN YEARS "
	unreservedWords = " ADD ALTER ANALYZE ARRAY ASSERT CHANGES COLUMN COLUMNS DATE DAY DEFINE EMIT ESCAPE EXPLAIN FINAL" +
		" FUNCTION FUNCTIONS GRACE HEADER HEADERS HOUR ID IF INTEGER INTERVAL KEY MAP MINUTE MONTH PARTITION PARTITIONS" +
		" PERIOD PLUGINS PRIMARY REPLACE RESET SCHEMA SECOND SESSION SET SHOW SINK SOURCE STRING STRUCT SUBJECT SYSTEM" +
		" TABLES TIME TIMEOUT TIMESTAMP TYPE TYPES UNDEFINE VARIABLES YEAR ZONE "
)

// Keywords returns the words of the dialect and its type names, sorted, for completion.
func Keywords() []string {
	words := strings.Fields(reservedWords + unreservedWords + "BIGINT BOOLEAN BYTES DOUBLE INT SPOOL VARCHAR")
	slices.Sort(words)
	return words
}

// keywords says of each keyword whether it is reserved.
var keywords = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(reservedWords + unreservedWords) {
		all[word] = strings.Contains(reservedWords, " "+word+" ")
	}
	return all
})

func isReserved(word string) bool { return keywords()[word] }

func isKeyword(word string) bool {
	_, found := keywords()[word]
	return found
}

type timeUnit struct {
	plural string
	length time.Duration
}

func timeUnits() [5]timeUnit {
	return [...]timeUnit{
		{"MILLISECONDS", time.Millisecond}, {"SECONDS", time.Second}, {"MINUTES", time.Minute},
		{"HOURS", time.Hour}, {"DAYS", 24 * time.Hour},
	}
}

// UnitOf returns the length of a time unit that is named in upper case, singular or plural.
func UnitOf(word string) (time.Duration, bool) {
	for _, unit := range timeUnits() {
		if word == unit.plural || word == strings.TrimSuffix(unit.plural, "S") {
			return unit.length, true
		}
	}
	return 0, false
}

func unitName(length time.Duration) string {
	for _, unit := range timeUnits() {
		if unit.length == length {
			return unit.plural
		}
	}
	return length.String()
}
