package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// Position is a place in each partition of a topic. The zero value is the start, and a pointer is a flag's value.
type Position struct {
	text   string
	offset int64 // below 0 it counts back from the end
	time   time.Time
}

// Set reads start, end, an offset, -N for the last N offsets, a date and time, or a duration ago.
func (p *Position) Set(text string) (err error) {
	*p = Position{text: text}
	switch strings.ToLower(text) {
	case "start", "earliest", "beginning":
		return nil
	case "end", "latest":
		p.offset = math.MaxInt64
		return nil
	}
	if p.offset, err = strconv.ParseInt(text, 10, 64); err == nil {
		return nil
	}
	if ago, err := time.ParseDuration(text); err == nil {
		p.time = time.Now().Add(-ago.Abs())
		return nil
	}
	if p.time, err = ParseTime(text); err != nil {
		return errors.New("write start, end, an offset, -N for the last N, a time such as 2025-03-31T14:30:00Z, or a time ago such as 10m")
	}
	return nil
}

func (p *Position) String() string { return p.text }

// Type names the value in a command's help.
func (p *Position) Type() string { return "position" }

// Offsets returns the position in each partition of a topic, and each one's end for a reader of committed records.
func (p Position) Offsets(ctx context.Context, admin *kadm.Client, topic string) (at, ends map[int32]int64, err error) {
	first, err := admin.ListStartOffsets(ctx, topic)
	if !p.time.IsZero() && err == nil && first.Error() == nil {
		first, err = admin.ListOffsetsAfterMilli(ctx, max(p.time.UnixMilli(), 0), topic)
	}
	last, lastErr := admin.ListCommittedOffsets(ctx, topic)
	if err := cmp.Or(err, lastErr, first.Error(), last.Error()); err != nil {
		return nil, nil, TopicError(topic, err)
	}
	at, ends = map[int32]int64{}, map[int32]int64{}
	for partition, start := range first[topic] {
		end, offset := last[topic][partition].Offset, p.offset
		if offset < 0 {
			offset += end
		}
		at[partition], ends[partition] = min(max(offset, start.Offset), end), end
	}
	return at, ends, nil
}

// TopicError says which topic an error from the broker is about.
func TopicError(topic string, err error) error {
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return fmt.Errorf("there is no topic %s\n  hint: brooklet topics lists them; letter case matters", topic)
	}
	return fmt.Errorf("topic %s: %w", topic, err)
}
