package why

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/placement"
	"github.com/brooklet-dev/brooklet/storage/words"
)

// pair is two topics, as they would be if left's records looked up right's keys.
type pair struct {
	left, right *sample
	// field is the member of left's values that holds right's keys; empty if left's keys do.
	field string
	// rights has right's records by the core of their keys.
	rights map[string][]*kgo.Record

	lookups, found, together int // together: in the same partition too
	alike                    int
	firstAlike, firstApart   [2]*kgo.Record
	delays                   []int64 // by how much a key first appears in right after the look-up
	partial                  bool
}

// newPair takes the topic that is more like a table as the right one.
func (d *Doctor) newPair(ctx context.Context, a, b *sample) (*pair, error) {
	if a.Compacted && !b.Compacted || a.Compacted == b.Compacted && a.hasUniqueKeys() && !b.hasUniqueKeys() {
		a, b = b, a
	}
	p := &pair{left: a, right: b}
	p.index(b.records)
	if !slices.ContainsFunc(a.records, func(r *kgo.Record) bool { return p.rights[p.keyOf(r).core] != nil }) {
		p.field = p.likelyField()
	}
	wanted := map[string]bool{}
	for _, r := range a.records {
		wanted[p.keyOf(r).core] = true
	}
	rest := b.rest.clone()
	older, err := rest.back(ctx, d.question.Search, func(r *kgo.Record) (bool, error) { return r.Key != nil && wanted[b.speller.ofBytes(r.Key).core], nil })
	p.index(older)
	p.partial = len(rest.open()) > 0
	for _, r := range a.records {
		p.lookUp(r)
	}
	return p, err
}

func (s *sample) hasUniqueKeys() bool {
	keys := map[string]bool{}
	for _, r := range s.records {
		keys[string(r.Key)] = true
	}
	return len(keys) == len(s.records)
}

func (p *pair) index(records []*kgo.Record) {
	if p.rights == nil {
		p.rights = map[string][]*kgo.Record{}
	}
	for _, r := range records {
		core := p.right.speller.ofBytes(r.Key).core
		same := slices.IndexFunc(p.rights[core], func(known *kgo.Record) bool {
			return known.Partition == r.Partition && string(known.Key) == string(r.Key)
		})
		switch {
		case core == "":
		case same < 0:
			p.rights[core] = append(p.rights[core], r)
		case r.Timestamp.Before(p.rights[core][same].Timestamp):
			p.rights[core][same] = r
		}
	}
}

func (p *pair) keyOf(r *kgo.Record) spelling {
	if p.field == "" {
		return p.left.speller.ofBytes(r.Key)
	}
	return spell(string(p.left.speller.fields(r.Value)[p.field]))
}

// likelyField returns the member of left's values that is most often a key of right.
func (p *pair) likelyField() (best string) {
	hits := map[string]int{}
	for _, r := range p.left.records[max(len(p.left.records)-shapeSample, 0):] {
		for name, text := range p.left.speller.fields(r.Value) {
			if p.rights[spell(string(text)).core] != nil {
				hits[name]++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hits)) {
		if hits[name] > hits[best] {
			best = name
		}
	}
	return best
}

func (p *pair) lookUp(r *kgo.Record) {
	key := p.keyOf(r)
	if key.text == "" || r.Value == nil {
		return
	}
	p.lookups++
	candidates := p.rights[key.core]
	equal := slices.DeleteFunc(slices.Clone(candidates), func(other *kgo.Record) bool { return p.field == "" && string(other.Key) != string(r.Key) })
	if len(equal) == 0 {
		if len(candidates) > 0 {
			if p.alike++; p.alike == 1 {
				p.firstAlike = [2]*kgo.Record{r, candidates[0]}
			}
		}
		return
	}
	p.found++
	p.delays = append(p.delays, millis(slices.MinFunc(equal, func(a, b *kgo.Record) int { return a.Timestamp.Compare(b.Timestamp) }))-millis(r))
	if slices.ContainsFunc(equal, func(other *kgo.Record) bool { return p.meets(r, other) }) {
		p.together++
	} else if p.firstApart[0] == nil {
		p.firstApart = [2]*kgo.Record{r, equal[0]}
	}
}

// meets reports whether ksqlDB would bring two records with one key to one partition.
func (p *pair) meets(left, right *kgo.Record) bool {
	if p.field != "" {
		return placement.IsHome(right.Key, right.Partition, p.right.partitions)
	}
	// Registry formats are repartitioned in any case, and so is a topic that is copied to mend its partition count.
	return left.Partition == right.Partition || p.left.partitions != p.right.partitions || p.right.speller.ofBytes(right.Key).hasHeader()
}

func (p *pair) related() bool { return p.found+p.alike > 0 }

func (p *pair) findings() []Finding {
	subject, on := p.left.Name+", "+p.right.Name, "a key"
	if p.field != "" {
		on = "in the field " + quoted(p.field) + " a key"
	}
	rate := fmt.Sprintf("%s of the records of %s have %s that %s has", share(p.found, p.lookups), p.left.Name, on, p.right.Name)
	if p.together < p.found {
		rate += fmt.Sprintf(", but ksqlDB would match only %s", share(p.together, p.lookups))
	}
	if p.partial {
		rate += fmt.Sprintf("; the oldest records of %s were not read, so it may be more", p.right.Name)
	}
	findings := []Finding{{Cause: matchRate, Message: rate, Subject: subject}}
	problem := func(cause, format string, args ...any) {
		findings = append(findings, Finding{Cause: cause, Message: fmt.Sprintf(format, args...), Subject: subject, Problem: true})
	}
	if p.left.partitions != p.right.partitions {
		problem("partition-count", "%s has %s and %s has %d, so ksqlDB refuses to join them, except by a foreign key; copy one with CREATE … WITH (PARTITIONS=…) AS SELECT",
			p.left.Name, words.Count(p.left.partitions, "partition"), p.right.Name, p.right.partitions)
	}
	if !p.related() && p.lookups > 0 && len(p.rights) > 0 && !p.partial {
		problem(NoSuchKey, "no key of %s is a key of %s; if they are joined on an expression, examine the SQL with -f", p.left.Name, p.right.Name)
	}
	if left, right := p.firstApart[0], p.firstApart[1]; left != nil {
		topics := []placement.Topic{p.right.placed()}
		if p.field == "" {
			topics = append(topics, p.left.placed())
		}
		problem(MisplacedKey, "ksqlDB would lose the rows of %s, with no error: key %s is in %s[%d], and would be looked up in another partition for %s. %s",
			words.Count(p.found-p.together, "record"), quoted(p.right.speller.guess(right.Key).Text), right.Topic, right.Partition, placeOf(left), placement.Describe(topics...))
	}
	if left, right := p.firstAlike[0], p.firstAlike[1]; left != nil {
		a, b := p.keyOf(left), p.right.speller.ofBytes(right.Key)
		l, _ := difference(a, b)
		problem(KeyLooksAlike, "the keys of %s of %s only look like those of %s: %s has %s, and %s has %s. They differ by %s; declare each as it is written, and examine the SQL with -f",
			words.Count(p.alike, "record"), p.left.Name, p.right.Name, placeOf(left), quoted(a.text), placeOf(right), quoted(b.text), l)
	}
	if delay, skewed := p.skew(); skewed {
		problem(skewedTimestamps, "keys appear in %s a median of %s after the records of %s that need them. A table joins only with later records, and two streams need a WITHIN that covers this",
			p.right.Name, spanText(delay), p.left.Name)
	}
	return findings
}

// usualDelay is how long after a record its partner may come before that is a problem. A table's must come first.
const usualDelay = 10 * time.Minute

func (p *pair) skew() (median int64, skewed bool) {
	if len(p.delays) == 0 {
		return 0, false
	}
	slices.Sort(p.delays)
	median = p.delays[len(p.delays)/2]
	return median, median > usualDelay.Milliseconds() || median > 0 && p.right.Compacted && !p.left.Compacted
}

// share rounds towards the middle, so that 0% and 100% are exact.
func share(part, whole int) string {
	percent := part * 100 / max(whole, 1)
	if part > 0 {
		percent = max(percent, 1)
	}
	return fmt.Sprintf("%d%% (%d of %d)", percent, part, whole)
}
