package why

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/placement"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// input is a stream or table, with the part of its topic that has been read.
type input struct {
	*plan.Source
	number  int // among task.Inputs
	speller *speller
	scanner *task.Scanner

	// joinKey computes, from a decoded record, what its first join compares; nil without a join.
	joinKey    *expr.Expr
	keyed      bool // joinKey is the key column
	lookedUp   bool // it is a table whose rows only wait for others to find them
	windowed   bool // it is a side of a stream-stream join
	key, value serde.Decoder
	row        row.Row

	recent, older []*record
	rest          *cursor // where the recent records begin
	partial       bool
	census        *placement.Census
}

// record is an input record, with what a replay saw of it.
type record struct {
	task.Record
	input     *input
	partition int32
	state     readState
	picked    bool // it is to be explained
	keys
	fate
}

type readState uint8

const (
	processed readState = iota
	beforeStart
	pending
)

// keys is what can be told of a record's keys without running the query.
type keys struct {
	keyText, joinText *string
	badKey            bool
	spellings         []spelling // the ways to read what it is joined on
}

func (r *record) place() Place { return Place{r.input.Topic, r.partition, r.Offset} }

func newInput(graph *task.Graph, number int, s *speller) (in *input, err error) {
	in = &input{Source: graph.Inputs[number], number: number, speller: s}
	in.row = make(row.Row, in.Slots)
	var keyErr, valueErr error
	in.scanner, err = graph.NewScanner(number)
	in.key, keyErr = s.codecs.NewDecoder(in.Key, in.KeySlots)
	in.value, valueErr = s.codecs.NewDecoder(in.Value, in.ValueSlots)
	return in, errors.Join(err, keyErr, valueErr)
}

// records returns all that has been read, in the order of each partition.
func (in *input) records() []*record { return slices.Concat(in.older, in.recent) }

// sourceOf follows a join's input down to a source, and gives the join's key as an expression over that.
// It returns nil if the input is an earlier join.
func sourceOf(node plan.Node, key *expr.Expr) (*plan.Source, *expr.Expr) {
	switch n := node.(type) {
	case *plan.Source:
		return n, key
	case *plan.Join:
		return nil, nil
	case *plan.Project:
		if slot, bare := key.Slot(); bare && slot >= n.Width()-len(n.Outputs) {
			key = n.Outputs[slot-(n.Width()-len(n.Outputs))].Expr
		}
	}
	return sourceOf(node.Inputs()[0], key)
}

func (in *input) joinOn(key *expr.Expr) {
	slot, bare := key.Slot()
	in.joinKey, in.keyed = key, bare && slices.Equal(in.KeySlots, []int{slot})
}

func (in *input) keysOf(key, data []byte) (k keys, err error) {
	clear(in.row)
	key = task.InnerKey(key, in.Source)
	null, err := in.key.Decode(in.row, key)
	switch k.badKey = err != nil; {
	case errors.Is(err, serde.ErrUnavailable):
		return k, err
	case key == nil, null && len(in.KeySlots) > 0:
	case k.badKey || len(in.KeySlots) != 1:
		k.keyText = new(in.speller.guess(key).Text)
	default:
		k.keyText = textOf(in.row[in.KeySlots[0]], in.Key.Columns[0].Type)
	}
	if in.keyed {
		k.joinText = k.keyText
	} else if k.joinText, err = in.computeJoinKey(data); err != nil {
		return k, err
	}
	if k.joinText == nil {
		return k, nil
	}
	// The bytes of a key may be of another type than the declared one.
	byBytes := in.keyed && (k.badKey || in.Key.Format == serde.Kafka)
	if !byBytes || !k.badKey && in.joinKey.Type.Kind != row.String {
		k.spellings = append(k.spellings, spell(*k.joinText))
	}
	if byBytes {
		if s := in.speller.ofBytes(key); len(k.spellings) == 0 || s.core != k.spellings[0].core {
			k.spellings = append(k.spellings, s)
		}
	}
	return k, nil
}

// computeJoinKey gives nil for a record that cannot be read. It fails only if the registry is away.
func (in *input) computeJoinKey(data []byte) (*string, error) {
	if in.joinKey == nil {
		return nil, nil
	}
	_, err := in.value.Decode(in.row, data)
	if errors.Is(err, serde.ErrUnavailable) {
		return nil, err
	}
	if err == nil {
		if v, err := in.joinKey.Eval(&expr.Env{Row: in.row}); err == nil {
			return textOf(v, in.joinKey.Type), nil
		}
	}
	return nil, nil
}

// textOf returns a value as people would type it, or nil for null.
func textOf(v row.Value, t row.Type) *string {
	switch {
	case v.IsNull():
		return nil
	case t.Kind.Container():
		return new(string(jsonrow.AppendValue(nil, t, v)))
	}
	return new(string(value.AppendText(nil, v, t)))
}

// is reports whether a record has this key, or is joined on it.
func (k keys) is(key string) bool {
	return k.keyText != nil && *k.keyText == key || k.joinText != nil && *k.joinText == key
}

func (k keys) among(cores map[string]bool) bool {
	return slices.ContainsFunc(k.spellings, func(s spelling) bool { return cores[s.core] })
}

// adopt returns the records in the order of each partition.
func (in *input) adopt(raw []*kgo.Record, history *task.History) (records []*record, err error) {
	slices.SortFunc(raw, func(a, b *kgo.Record) int { return cmp.Compare(a.Offset, b.Offset) })
	for i, scanned := range in.scanner.Scan(nil, raw) {
		r := &record{Record: scanned, input: in, partition: raw[i].Partition}
		if in.Value.Format.UsesRegistry() { // a replay would wait for a registry that is away
			if _, err := in.value.Decode(in.row, r.Value); errors.Is(err, serde.ErrUnavailable) {
				return nil, err
			}
		}
		switch r.keys, err = in.keysOf(r.Key, r.Value); {
		case err != nil:
			return nil, err
		case history == nil:
		case r.Offset < history.Start.At(in.number, r.partition):
			r.state = beforeStart
		case r.Offset >= history.Next.At(in.number, r.partition):
			r.state = pending
		}
		records = append(records, r)
	}
	return records, nil
}

// readRecent reads the newest records that the query has come to, and the first few that it has not.
func (in *input) readRecent(ctx context.Context, job *Job, count int) error {
	starts, ends, err := job.Topics.Bounds(ctx, in.Topic)
	if err != nil {
		return err
	}
	for partition := range ends {
		if job.History != nil {
			ends[partition] = min(ends[partition], job.History.Next.At(in.number, int32(partition))+int64(1+count/4/len(ends)))
		}
	}
	in.rest, in.census = &cursor{job.Topics, in.Topic, starts, ends}, placement.NewCensus(len(ends))
	raw, err := in.rest.newest(ctx, count)
	if err != nil {
		return err
	}
	in.recent, err = in.adopt(raw, job.History)
	for _, r := range in.recent {
		in.census.Add(task.InnerKey(r.Key, in.Source), r.partition)
	}
	in.older, in.partial = nil, len(in.rest.open()) > 0
	return err
}

// search reads up to depth records from before the recent ones, and keeps those that are wanted.
func (in *input) search(ctx context.Context, history *task.History, depth int, wanted func(keys) bool) error {
	rest := in.rest.clone()
	raw, err := rest.back(ctx, depth, func(r *kgo.Record) (bool, error) {
		key, data := r.Key, r.Value
		if len(r.Headers) > 0 {
			framed := in.scanner.Scan(nil, []*kgo.Record{copyOf(r)})[0]
			key, data = framed.Key, framed.Value
		}
		k, err := in.keysOf(key, data)
		return wanted(k), err
	})
	if err != nil {
		return err
	}
	in.older, err = in.adopt(raw, history)
	in.partial = len(rest.open()) > 0
	return err
}
