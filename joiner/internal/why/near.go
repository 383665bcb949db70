package why

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// nearIndex finds the records of a side that nearly have a key. Each list is in the order of time.
type nearIndex struct {
	byCore map[string][]nearRecord
	// keyless has the records with a null key, by the values of their fields.
	keyless map[string][]nearRecord
	byTime  map[string][]*arrival // a stream's arrivals, by key
}

type nearRecord struct {
	*record
	spelling spelling
	field    string
}

func (s *side) near() *nearIndex {
	if s.index != nil {
		return s.index
	}
	s.index = &nearIndex{map[string][]nearRecord{}, map[string][]nearRecord{}, map[string][]*arrival{}}
	if len(s.inputs) > 1 {
		return s.index
	}
	records := s.inputs[0].records()
	slices.SortStableFunc(records, func(a, b *record) int { return cmp.Compare(a.Time, b.Time) })
	for _, record := range records {
		if record.state != pending && record.Value != nil {
			s.index.add(record)
		}
	}
	return s.index
}

func (x *nearIndex) add(r *record) {
	for _, spelling := range r.spellings {
		x.byCore[spelling.core] = append(x.byCore[spelling.core], nearRecord{record: r, spelling: spelling})
	}
	if r.keyText != nil || !r.input.keyed {
		return
	}
	fields := r.input.speller.fields(r.Value)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		// A number in some other field would match too often by chance.
		if text := fields[name]; declares(r.input.Key.Columns, name) || text[0] == '"' {
			core := spell(string(text)).core
			x.keyless[core] = append(x.keyless[core], nearRecord{record: r, field: name})
		}
	}
}

// shownAlike bounds the near misses that a message names, and lookedAt those that are considered.
const (
	shownAlike = 3
	lookedAt   = 64
)

// within returns some of the records that an arrival could have met, had the keys been equal.
func (a *arrival) within(records []nearRecord) []nearRecord {
	if a.side.join.Kind == plan.StreamStream {
		byTime := func(r nearRecord, time int64) int { return cmp.Compare(r.Time, time) }
		from, to := a.window()
		first, _ := slices.BinarySearchFunc(records, from, byTime)
		end, _ := slices.BinarySearchFunc(records, to+1, byTime)
		records = records[first:max(first, end)]
	}
	return records[max(len(records)-lookedAt, 0):]
}

// nearMiss explains a miss by records of the other side that were not read, or whose keys only look the same.
func (a *arrival) nearMiss() (verdict, bool) {
	other, own := a.side.other, a.spellings()
	var alike verdict
	var shown []string
	for _, spelling := range own {
		for _, near := range a.within(other.near().byCore[spelling.core]) {
			same := !near.badKey && *near.joinText == *a.text
			switch {
			case same && near.state == beforeStart:
				return because(BeforeStart, near.record, "%s has key %s at %s, but the query began after it: %s", other.name(), quoted(*a.text), near.place(), readFromStart), true
			case same && near.fault != nil:
				return because(near.fault.Cause, near.record, "%s has key %s at %s, but that record was skipped: %s", other.name(), quoted(*a.text), near.place(), near.faultText()), true
			case !same && len(shown) < shownAlike && !slices.Contains(shown, near.spelling.text):
				shown, alike.near = append(shown, near.spelling.text), append(alike.near, near.record)
				alike.message += fmt.Sprintf(" %s has %s: %s.", near.place(), quoted(near.spelling.text), a.advice(spelling, near))
			}
		}
	}
	if alike.near != nil {
		alike.cause, alike.message = KeyLooksAlike, fmt.Sprintf("%s has no key %s, only keys that look like it.%s", other.name(), quoted(own[0].text), alike.message)
		return alike, true
	}
	for _, near := range a.within(other.near().keyless[own[0].core]) {
		return because(NullKey, near.record, "%s has no key %s. %s has that in the field %s of its value, but its key is null: %s",
			other.name(), quoted(*a.text), near.place(), near.field, near.input.rekeyAdvice(near.field)), true
	}
	return verdict{}, false
}

func (a *arrival) spellings() []spelling {
	if len(a.side.inputs) == 1 && len(a.record().spellings) > 0 {
		return a.record().spellings
	}
	return []spelling{spell(*a.text)}
}

// advice says how two keys that look alike differ, and what would make them equal.
func (a *arrival) advice(own spelling, near nearRecord) string {
	l, inOwn := difference(own, near.spelling)
	odd, s := near.record, a.side.other
	if inOwn {
		odd, s = a.record(), a.side
	}
	in := odd.input
	switch {
	case l == spaces:
		return "they differ in spaces or invisible characters; TRIM the key before the join"
	case l == letterCase:
		return "they differ in letter case; apply LCASE to both before the join"
	case l == numberForm:
		return "they spell one number in two ways; CAST both to a number before the join"
	case !in.keyed || len(s.inputs) > 1:
		return fmt.Sprintf("%s holds more than the bare key; take the key out of it in ON, as with EXTRACTJSONFIELD or REPLACE", s.column.Name)
	case l == schemaHeader:
		id, _, _, _ := serde.SplitHeader(odd.Key)
		return fmt.Sprintf("the key of %s starts with 00 and the id of schema %d, which the registry knows; declare %[1]s with KEY_FORMAT='%[3]s'", in.Name, id, in.speller.guess(odd.Key).Format)
	case l == quotes && (in.Key.Format != serde.Kafka || !bytes.HasPrefix(odd.Key, []byte(`"`))):
		return fmt.Sprintf("quotes are part of the key of %s; write it without them", in.Name)
	case l == quotes:
		return fmt.Sprintf("the key of %s is a JSON string, and its quotes are read as part of it; declare %[1]s with KEY_FORMAT='JSON'", in.Name)
	case l == binaryNumber:
		return "one is a binary number and the other is text, or a number of another size; declare each key with the type that its producer writes (INT, BIGINT or STRING), and CAST in ON"
	}
	return cmp.Or(in.keyShape(odd.Key).advice, "one is wrapped in a struct, and the other is bare")
}

func (in *input) rekeyAdvice(field string) string {
	if in.Table {
		return fmt.Sprintf("declare a stream on the topic %s, re-key it with PARTITION BY %s, and declare the table on the result", in.Topic, field)
	}
	return fmt.Sprintf("declare %s as a value column, without KEY, and join on that", field)
}

func declares(columns []row.Field, name string) bool {
	return slices.ContainsFunc(columns, func(column row.Field) bool { return strings.EqualFold(column.Name, name) })
}
