package placement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// Census is a bounded sample of where a topic's keys lie. Add each partition's records in their order.
type Census struct {
	partitions []partitionCensus
	size       int
	java       task.Partitioner

	fit     Fit
	fitSize int // the size at which fit was worked out
}

type partitionCensus struct {
	records int
	keys    []string
	// Keys that murmur2 puts here and those that it does not are sampled apart, so that a
	// new producer shows even after many records from a Java one.
	athome, astray int
}

// keysPerKind bounds the keys of each kind that are kept for a partition.
const keysPerKind = 32

// NewCensus returns an empty census of a topic with this many partitions.
func NewCensus(partitions int) *Census {
	return &Census{partitions: make([]partitionCensus, partitions)}
}

// Add notes a record. Null and empty keys are left out, since clients spread them at will.
func (c *Census) Add(key []byte, partition int32) {
	if len(key) == 0 {
		return
	}
	for int(partition) >= len(c.partitions) {
		c.partitions = append(c.partitions, partitionCensus{})
	}
	p := &c.partitions[partition]
	p.records++
	kind := &p.astray
	if c.java.Of(key, len(c.partitions)) == partition {
		kind = &p.athome
	}
	if *kind < keysPerKind && !slices.Contains(p.keys, string(key)) {
		*kind, c.size, p.keys = *kind+1, c.size+1, append(p.keys, string(key))
	}
}

// Fit says what explains a topic's placement.
type Fit struct {
	// Name is empty if there is nothing to tell by: no keys, or one partition.
	Name string
	// Fix is how to make the topic's producer agree with Java's; empty if it does.
	Fix string

	hashes uint // a bit for each partitioner that explains every key
}

// A changed count and a mix of clients have so many forms that a few keys would fit one by chance.
const (
	keysForChange = 12
	keysForMix    = 32
)

// Fit returns the simplest explanation of all the keys seen. With few keys it may name several hashes.
func (c *Census) Fit() Fit {
	if c.fitSize != c.size {
		c.fit, c.fitSize = c.explain(), c.size
	}
	return c.fit
}

func (c *Census) explain() Fit {
	count, all := len(c.partitions), partitioners()
	if count == 1 {
		return Fit{}
	}
	var fitting []partitioner
	var hashes uint
	for i, p := range all {
		if c.fits(p) {
			fitting, hashes = append(fitting, p), hashes|1<<i
		}
	}
	if len(fitting) > 0 {
		return fitOf(fitting, hashes)
	}
	if c.size >= keysForChange {
		for _, p := range all {
			for old := count - 1; old > 0; old-- {
				if c.fitsChange(p, old) {
					return Fit{
						Name: fmt.Sprintf("%s with a changed partition count, from %d to %d", p.name, old, count),
						Fix:  joinFixes("copy the topic to a new one, so that old records move to where their keys now belong", p.fix),
					}
				}
			}
		}
	}
	if c.size >= keysForMix {
		for i, p := range all {
			for _, q := range all[i+1:] {
				if c.fits(p, q) {
					return Fit{Name: fmt.Sprintf("a mix of %s and %s", p.name, q.name), Fix: joinFixes(p.fix, q.fix)}
				}
			}
		}
	}
	if c.isEven() || c.spreadsAKey() {
		return Fit{Name: nameRoundRobin, Fix: fixKafkaGo + "; in another client, choose a murmur2 partitioner"}
	}
	return Fit{Name: nameUnknown, Fix: "let a murmur2 partitioner choose the partition from the key"}
}

func fitOf(fitting []partitioner, hashes uint) Fit {
	fit := Fit{fitting[0].name, fitting[0].fix, hashes}
	for _, other := range fitting[1:] {
		// Java's needs no fix, and the two FNV-1a hashes have the same one.
		if fit.Fix != "" && !strings.Contains(fit.Fix, other.fix) {
			fit = Fit{fit.Name + " or " + other.name, joinFixes(fit.Fix, other.fix), hashes}
		}
	}
	return fit
}

func joinFixes(fixes ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Compact(fixes), func(fix string) bool { return fix == "" }), "; ")
}

// fits reports whether one of these partitioners explains each key.
func (c *Census) fits(candidates ...partitioner) bool {
	for number, partition := range c.partitions {
		for _, key := range partition.keys {
			if !slices.ContainsFunc(candidates, func(p partitioner) bool { return p.of([]byte(key), len(c.partitions)) == int32(number) }) {
				return false
			}
		}
	}
	return true
}

// fitsChange reports whether each partition has keys placed for an older count, and after them only keys placed for today's.
func (c *Census) fitsChange(p partitioner, oldCount int) bool {
	for number, partition := range c.partitions {
		count := oldCount
		for _, key := range partition.keys {
			if p.of([]byte(key), count) != int32(number) {
				count = len(c.partitions)
			}
			if p.of([]byte(key), count) != int32(number) {
				return false
			}
		}
	}
	return true
}

// isEven reports whether the partitions are more alike in size than a hash would leave them.
func (c *Census) isEven() bool {
	least, most := c.partitions[0].records, 0
	for _, p := range c.partitions {
		least, most = min(least, p.records), max(most, p.records)
	}
	return most-least <= 1+most/100
}

func (c *Census) spreadsAKey() bool {
	distinct := map[string]bool{}
	for _, p := range c.partitions {
		for _, key := range p.keys {
			distinct[key] = true
		}
	}
	return len(distinct) < c.size
}

// Topic is a census with its topic's name.
type Topic struct {
	Name string
	*Census
}

// Describe says which partitioner fits each topic, and how to make them all agree with Java's.
func Describe(topics ...Topic) string {
	var fits, fixes []string
	for _, topic := range topics {
		fit := topic.Fit()
		if fit.Name != "" {
			fits = append(fits, fmt.Sprintf("%s fits %s", topic.Name, fit.Name))
		}
		if fit.Fix != "" {
			fixes = append(fixes, fmt.Sprintf(" To fix %s: %s.", topic.Name, fit.Fix))
		}
	}
	if len(fits) == 0 {
		return ""
	}
	if len(fixes) == 0 {
		fixes = []string{" Equal keys are written as different bytes: write them with one serializer."}
	}
	return "Topic " + strings.Join(fits, "; topic ") + "." + strings.Join(fixes, "")
}
