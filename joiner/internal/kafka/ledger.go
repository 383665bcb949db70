package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Ledger is a numbered list of entries in a topic that many instances append to. Each record's
// key is the number that its writer believed to be next. The first record with a number counts,
// and every reader skips the later ones, so writers need no lock. It is not safe for concurrent use.
type Ledger struct {
	runtime *Runtime
	topic   string
	cursor  Cursor
	entries []*kgo.Record
}

// ErrOvertaken means that another instance appended an entry with that number first.
var ErrOvertaken = errors.New("another instance ran a statement at the same moment")

// Ledger returns the ledger in a topic. CreateLog makes the topic.
func (rt *Runtime) Ledger(topic string) *Ledger { return &Ledger{runtime: rt, topic: topic} }

// Read returns the entries from a number on.
func (l *Ledger) Read(ctx context.Context, from int64) (entries [][]byte, err error) {
	cursor := Cursor{append([]int64(nil), l.cursor.Next...), l.cursor.TopicID}
	records, err := l.runtime.Unread(ctx, l.topic, &cursor)
	if err != nil {
		return nil, fmt.Errorf("read the command topic: %w", err)
	}
	if len(l.entries) > 0 && cursor.TopicID != l.cursor.TopicID {
		return nil, fmt.Errorf("the command topic %s has been deleted and made again: restart this instance", l.topic)
	}
	for _, record := range records {
		number, err := strconv.Atoi(string(record.Key))
		if err != nil || number > len(l.entries) {
			return nil, fmt.Errorf("the command topic %s should have statement %d at offset %d, so records were deleted or written by hand: restore the topic, or choose another service id",
				l.topic, len(l.entries), record.Offset)
		}
		if number == len(l.entries) {
			l.entries = append(l.entries, record)
		}
	}
	l.cursor = cursor
	for _, record := range l.entries[from:] {
		entries = append(entries, record.Value)
	}
	return entries, nil
}

// Append adds the entry with this number, or returns ErrOvertaken.
func (l *Ledger) Append(ctx context.Context, number int64, entry []byte) error {
	record := &kgo.Record{Key: strconv.AppendInt(nil, number, 10), Value: entry}
	if err := l.runtime.Produce(ctx, l.topic, 0, record); err != nil {
		return err
	}
	if _, err := l.Read(ctx, number); err != nil {
		return err
	}
	if int(number) >= len(l.entries) || l.entries[number].Offset != record.Offset {
		return ErrOvertaken
	}
	return nil
}
