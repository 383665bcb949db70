package why

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/placement"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/words"
)

// sample is the newest records of a topic of which no declaration is known.
type sample struct {
	Topic
	speller    *speller
	rest       *cursor
	partitions int
	records    []*kgo.Record // by offset
	census     *placement.Census
}

// Topic is a topic to examine.
type Topic struct {
	Name      string
	Compacted bool
}

func (d *Doctor) sample(ctx context.Context, topic Topic) (*sample, error) {
	starts, ends, err := d.Bounds(ctx, topic.Name)
	if err != nil {
		return nil, err
	}
	s := &sample{
		Topic: topic, speller: newSpeller(ctx, d.codecs), rest: &cursor{d, topic.Name, starts, ends},
		partitions: len(ends), census: placement.NewCensus(len(ends)),
	}
	s.records, err = s.rest.newest(ctx, d.question.Recent)
	slices.SortFunc(s.records, func(a, b *kgo.Record) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, r := range s.records {
		s.census.Add(r.Key, r.Partition)
		r.Key, r.Value = serde.Framed(r.Key, r.Headers, true), serde.Framed(r.Value, r.Headers, false)
	}
	return s, err
}

func placeOf(r *kgo.Record) Place { return Place{r.Topic, r.Partition, r.Offset} }

func (s *sample) problem(cause, format string, args ...any) Finding {
	return Finding{Cause: cause, Message: fmt.Sprintf(format, args...), Subject: s.Name, Problem: true}
}

func keyOf(r *kgo.Record) []byte   { return r.Key }
func valueOf(r *kgo.Record) []byte { return r.Value }

// form is the records whose keys, or values, are in one format.
type form struct {
	name    string
	records []*kgo.Record
}

// forms groups the records that are not null by format, the commonest first.
func (s *sample) forms(part func(*kgo.Record) []byte) (forms []form) {
	sizes, byName := map[int]bool{}, map[string][]*kgo.Record{}
	for _, r := range s.records {
		if data := part(r); data != nil {
			name := s.formatOf(data)
			sizes[len(data)], byName[name] = true, append(byName[name], r)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		forms = append(forms, form{name, byName[name]})
	}
	slices.SortStableFunc(forms, func(a, b form) int { return cmp.Compare(len(b.records), len(a.records)) })
	if len(forms) > 1 && len(sizes) == 1 && (sizes[4] || sizes[8]) && strings.HasPrefix(forms[0].name, "KAFKA") && forms[0].name != textFormat {
		for _, other := range forms[1:] { // some binary numbers happen to be text too
			forms[0].records = append(forms[0].records, other.records...)
		}
		return forms[:1]
	}
	return forms
}

const textFormat = "KAFKA STRING"

func (s *sample) formatOf(data []byte) string {
	guess := s.speller.guess(data)
	id, _, _, _ := serde.SplitHeader(data)
	switch {
	case guess.Format == "" && id > 0:
		return "a registry format, with a schema that could not be had or does not fit"
	case guess.Format == "":
		return "binary"
	case guess.Format == string(serde.JSON) && !strings.ContainsAny(guess.Text[:1], `{["`):
		return textFormat // digits
	}
	return strings.Replace(guess.Format, "KAFKA_", "KAFKA ", 1)
}

// describe gives the facts of a topic in one line.
func (s *sample) describe() Finding {
	facts := []string{words.Count(s.partitions, "partition"), "all " + words.Count(len(s.records), "record") + " read"}
	if len(s.rest.open()) > 0 {
		facts[1] = "the newest " + words.Count(len(s.records), "record") + " read"
	}
	if fit := s.census.Fit(); fit.Name != "" {
		facts = append(facts, "placed by "+fit.Name)
	}
	if keys := s.forms(keyOf); len(keys) > 0 {
		text := "keys in " + keys[0].name
		if format := serde.Format(keys[0].name); format.CanWrap() {
			text += " of type " + typeOf(s.speller.guess(keys[0].records[0].Key).JSON).String()
		}
		facts = append(facts, text)
	}
	if nulls := s.nullKeys(); len(nulls) > 0 {
		facts = append(facts, words.Count(len(nulls), "null key"))
	}
	if values := s.forms(valueOf); len(values) > 0 {
		facts = append(facts, "values in "+values[0].name)
	}
	if len(s.records) > 0 {
		byTime := func(a, b *kgo.Record) int { return a.Timestamp.Compare(b.Timestamp) }
		facts = append(facts, fmt.Sprintf("timestamps from %s to %s", timeText(millis(slices.MinFunc(s.records, byTime))), timeText(millis(slices.MaxFunc(s.records, byTime)))))
	}
	if _, lateness := s.latest(); lateness > 0 {
		facts = append(facts, "out of order by up to "+spanText(lateness))
	}
	return Finding{Cause: "topic", Message: strings.Join(facts, "; "), Subject: s.Name}
}

func millis(r *kgo.Record) int64 { return r.Timestamp.UnixMilli() }

func (s *sample) nullKeys() []*kgo.Record {
	return slices.DeleteFunc(slices.Clone(s.records), func(r *kgo.Record) bool { return r.Key != nil })
}

// latest returns the record that is furthest behind an earlier one of its partition, and by how much.
func (s *sample) latest() (record *kgo.Record, lateness int64) {
	reached := map[int32]int64{}
	for _, r := range s.records {
		if behind := reached[r.Partition] - millis(r); behind > lateness {
			record, lateness = r, behind
		}
		reached[r.Partition] = max(reached[r.Partition], millis(r))
	}
	return record, lateness
}

const (
	skewedTimestamps = "skewed-timestamps"
	// clockError is how far ahead a producer's clock may be.
	clockError = 5 * time.Minute
	// defaultGrace is how late ksqlDB lets a record be unless it is told otherwise.
	defaultGrace = 24 * time.Hour
)

func (s *sample) timeProblems(now time.Time) []Finding {
	for _, r := range slices.Backward(s.records) {
		switch {
		case r.Timestamp.After(now.Add(clockError)):
			return []Finding{s.problem(skewedTimestamps, "%s is dated %s, in the future. It moves stream time there, which closes every window of its partition; check the producer's clock, and that it gives milliseconds",
				placeOf(r), timeText(millis(r)))}
		case 1e9 <= millis(r) && millis(r) <= math.MaxInt32:
			return []Finding{s.problem(skewedTimestamps, "%s is dated %d, which looks like seconds; Kafka's timestamps are milliseconds, so it counts as January 1970", placeOf(r), millis(r))}
		}
	}
	if r, lateness := s.latest(); lateness > defaultGrace.Milliseconds() && !s.Compacted {
		return []Finding{s.problem(skewedTimestamps, "%s is %s behind an earlier record of its partition, and windows close after 24 hours by default; give them a longer GRACE PERIOD", placeOf(r), spanText(lateness))}
	}
	return nil
}

// problems returns what is wrong with a topic under any declaration.
func (s *sample) problems() (problems []Finding) {
	keys, values := s.forms(keyOf), s.forms(valueOf)
	if len(keys) > 1 {
		problems = append(problems, s.problem("mixed-keys", "most keys are in %s, but those of %s are in %s, such as that of %s; equal keys in different formats never meet",
			keys[0].name, words.Count(len(keys[1].records), "record"), keys[1].name, placeOf(keys[1].records[0])))
	}
	for _, odd := range values[min(len(values), 1):] {
		problems = append(problems, s.problem(op.CauseUndecodable, "most values are in %s, and a query would skip the %s in %s, such as %s: %s",
			values[0].name, words.Count(len(odd.records), "record"), odd.name, placeOf(odd.records[0]), quoted(s.speller.guess(odd.records[0].Value).Text)))
	}
	partitionOf := map[string]int32{}
	for _, r := range s.records {
		if first, seen := partitionOf[string(r.Key)]; seen && first != r.Partition && len(r.Key) > 0 {
			problems = append(problems, s.problem(MisplacedKey, "key %s is in partitions %d and %d, so ksqlDB would lose rows in a join or a GROUP BY on it. %s",
				quoted(s.speller.guess(r.Key).Text), first, r.Partition, placement.Describe(s.placed())))
			break
		}
		partitionOf[string(r.Key)] = r.Partition
	}
	if len(keys) > 0 {
		problems = append(problems, s.keyShapes(keys[0].records[0].Key)...)
	}
	if len(values) > 0 {
		problems = append(problems, s.valueShapes(values[0].records[len(values[0].records)-1].Value)...)
	}
	return problems
}

func (s *sample) placed() placement.Topic { return placement.Topic{Name: s.Name, Census: s.census} }

func (s *sample) keyShapes(key []byte) []Finding {
	if isStructText(key) {
		return []Finding{s.problem(StructKey, "the keys are %s", structTextAdvice(key))}
	}
	if payload, wrapped := payloadOf(objectOf(key)); wrapped {
		return []Finding{s.problem(WrappedJSON, `the keys are wrapped in "schema" and "payload". Set key.converter.schemas.enable=false on the connector, and declare KEY_FORMAT='JSON' with a key of type %s`, typeOf(payload))}
	}
	return nil
}

func (s *sample) valueShapes(value []byte) (problems []Finding) {
	fields := objectOf(value)
	if payload, wrapped := payloadOf(fields); wrapped {
		problems = append(problems, s.problem(WrappedJSON, `the values are wrapped in "schema" and "payload", so columns that are named after their fields read as null. `+
			"Set value.converter.schemas.enable=false on the connector, or declare the one value column PAYLOAD %s", typeOf(payload)))
		if name := connectDecimal(fields["schema"], payload); name != "" {
			problems = append(problems, s.problem(Base64Decimal, "the field %s is a decimal in base64, and no declaration reads that as a number. %s", quoted(name), decimalAdvice))
		}
	}
	return problems
}
