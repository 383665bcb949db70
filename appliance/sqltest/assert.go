package sqltest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// unread holds the records of a topic that no ASSERT has taken yet.
type unread struct {
	cursor  joiner.Cursor
	records []*kgo.Record
}

// rowMismatch is an ASSERT VALUES that does not hold.
type rowMismatch string

func (m rowMismatch) Error() string { return string(m) }

// namedRow is a row by column name, each value as JSON text.
type namedRow struct {
	names     []string
	values    map[string]string
	tombstone bool
}

func (r *namedRow) add(column row.Field, value row.Value) {
	if r.values == nil {
		r.values = map[string]string{}
	}
	r.names, r.values[column.Name] = append(r.names, column.Name), string(jsonrow.AppendValue(nil, column.Type, value))
}

func (r namedRow) String() string {
	pairs := make([]string, len(r.names))
	for i, name := range r.names {
		pairs[i] = name + "=" + r.values[name]
	}
	if r.tombstone {
		return "a tombstone with " + strings.Join(pairs, ", ")
	}
	return strings.Join(pairs, ", ")
}

// heldBy reports whether actual has each of r's values.
func (r namedRow) heldBy(actual namedRow) bool {
	for name, text := range r.values {
		var want, got any
		if text != actual.values[name] && (decodeJSON([]byte(text), &want) != nil ||
			decodeJSON([]byte(actual.values[name]), &got) != nil || !equalJSON(want, got)) { // a map's entries have no order
			return false
		}
	}
	return r.tombstone == actual.tombstone
}

func (r *scriptRun) catchUp(ctx context.Context, source joiner.Source) (*unread, error) {
	u := r.unread[source.Topic]
	if u == nil {
		u = new(unread)
		r.unread[source.Topic] = u
	}
	topicID := u.cursor.TopicID
	records, err := r.engine.Unread(ctx, source.Topic, &u.cursor)
	if topicID != u.cursor.TopicID {
		u.records = nil
	}
	u.records = append(u.records, records...)
	return u, err
}

// assertRow takes a source's next record, which with several partitions may be the next of any of them.
func (r *scriptRun) assertRow(ctx context.Context, e joiner.Expectation) error {
	expected := namedRow{tombstone: e.Tombstone}
	for i, column := range e.Columns {
		expected.add(column, e.Values[i])
	}
	u, err := r.catchUp(ctx, e.Source)
	if err != nil {
		return err
	}
	if len(u.records) == 0 {
		return rowMismatch(fmt.Sprintf("%s has no more rows\n  expected %s", e.Source.Name, expected))
	}
	problem := fmt.Sprintf("the next row of %s is not as expected\n  expected %s", e.Source.Name, expected)
	heads := partitionHeads(u.records, func(r *kgo.Record) int32 { return r.Partition })
	for _, head := range heads {
		actual, err := r.decodeRow(e.Source, u.records[head])
		if err != nil {
			return err
		}
		if expected.heldBy(actual) {
			u.records = slices.Delete(u.records, head, head+1)
			return nil
		}
		problem += "\n  actual   " + actual.String()
	}
	var later []*kgo.Record
	for i, record := range u.records {
		if !slices.Contains(heads, i) {
			later = append(later, record)
		}
	}
	return rowMismatch(problem + listing("later rows", r.showRows(e.Source, later)))
}

// assertEnd checks that every record of a source has been asserted.
func (r *scriptRun) assertEnd(ctx context.Context, name string) error {
	source, ok := r.engine.Source(strings.Trim(name, "`\""))
	if !ok {
		source, ok = r.engine.Source(strings.ToUpper(name))
	}
	if !ok {
		return fmt.Errorf("--@expected.end names %s, but there is no such stream or table", name)
	}
	u, err := r.catchUp(ctx, source)
	if err != nil || len(u.records) == 0 {
		return err
	}
	return fmt.Errorf("%s has rows that no ASSERT took%s", source.Name, listing("unexpected", r.showRows(source, u.records)))
}

func (b *bench) showRows(source joiner.Source, records []*kgo.Record) []string {
	lines := make([]string, len(records))
	for i, record := range records {
		decoded, err := b.decodeRow(source, record)
		if lines[i] = decoded.String(); err != nil {
			lines[i] = err.Error()
		}
	}
	return lines
}

func (b *bench) decodeRow(source joiner.Source, record *kgo.Record) (decoded namedRow, err error) {
	addTime := func(name string, millis int64) {
		decoded.add(row.Field{Name: name, Type: row.BigInt.Type()}, row.NewBigInt(millis))
	}
	addTime("ROWTIME", record.Timestamp.UnixMilli())
	key, window, err := splitWindow(record.Key, source.Window)
	if err == nil {
		_, err = b.decodePart(&decoded, source.Key, key)
	}
	if window != nil {
		addTime("WINDOWSTART", window.Start)
		addTime("WINDOWEND", window.End)
	}
	if err == nil {
		decoded.tombstone, err = b.decodePart(&decoded, source.Value, record.Value)
	}
	if err != nil {
		return decoded, fmt.Errorf("offset %d of the topic %s is not a row of %s: %w", record.Offset, record.Topic, source.Name, err)
	}
	return decoded, nil
}

// decodePart adds the columns of a key or value. A null key has null columns; a null value has none.
func (b *bench) decodePart(into *namedRow, spec serde.Spec, data []byte) (null bool, err error) {
	decoder, err := b.engine.Codecs().NewDecoder(spec, nil)
	if err != nil {
		return false, err
	}
	values := make(row.Row, len(spec.Columns))
	if null, err = decoder.Decode(values, data); err != nil || null && !spec.Key {
		return null, err
	}
	for i, column := range spec.Columns {
		into.add(column, values[i])
	}
	return null, nil
}
