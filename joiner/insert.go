package joiner

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Inserter writes rows to one stream or table. It is not safe for concurrent use.
type Inserter struct {
	engine     *Engine
	target     *catalog.Source
	key, value serde.Encoder
	pending    []*kgo.Record
}

// Insert writes one row, and returns when the broker has acknowledged it. See Inserter.Add.
func (e *Engine) Insert(ctx context.Context, target string, values map[string]row.Value) error {
	inserter, err := e.NewInserter(ctx, target)
	if err != nil {
		return err
	}
	if err := inserter.Add(values); err != nil {
		return err
	}
	return inserter.Flush(ctx)
}

// NewInserter returns an inserter for the stream or table of exactly this name.
func (e *Engine) NewInserter(ctx context.Context, target string) (inserter *Inserter, err error) {
	r := e.NewSession().newRequest()
	ctx, cancel := r.bounded(ctx)
	defer cancel()
	err = task.Guard(func() error {
		source, err := r.planner().Writable(target, diag.Span{})
		if err == nil {
			inserter, err = r.inserter(ctx, source)
		}
		return err
	})
	return inserter, exported(err)
}

func (r *request) inserter(ctx context.Context, declared *catalog.Source) (*Inserter, error) {
	if inserter := r.inserters[declared]; inserter != nil {
		return inserter, nil
	}
	if err := r.engine.checkWritable(declared.Topic.Name); err != nil {
		return nil, err
	}
	target, err := r.topics.refresh(ctx, declared)
	if err != nil {
		return nil, err
	}
	inserter := &Inserter{engine: r.engine, target: target}
	key, value := target.Key, target.Value
	key.UseLatest, value.UseLatest = true, !r.outgrowsSubject(ctx, value)
	if inserter.key, err = r.codecs.NewEncoder(key); err == nil {
		inserter.value, err = r.codecs.NewEncoder(value)
	}
	if err != nil {
		return nil, refuse("cannot write to %s: %w", target.Name, err)
	}
	r.inserters[declared] = inserter
	return inserter, nil
}

// outgrowsSubject reports whether a source has a column that its subject's latest schema
// lacks, as after ALTER. Its rows then need a new version, which the registry may refuse.
func (r *request) outgrowsSubject(ctx context.Context, value serde.Spec) bool {
	if !value.Format.UsesRegistry() || !value.Wrapped {
		return false
	}
	fields, err := r.codecs.Infer(ctx, value) // the encoder meets any error again, and reports it
	return err == nil && slices.ContainsFunc(value.Columns, func(column row.Field) bool {
		return !slices.ContainsFunc(fields, func(f row.Field) bool { return strings.EqualFold(f.Name, column.Name) })
	})
}

// insertion is an INSERT VALUES that is ready to be written.
type insertion struct {
	inserter *Inserter
	record   *kgo.Record
}

func (r *request) prepareInsert(ctx context.Context, st *syntax.InsertValues) (in insertion, err error) {
	if in, ok := r.announced[st]; ok {
		return in, nil
	}
	record, err := r.planner().InsertValues(st)
	if err != nil {
		return in, err
	}
	if in.inserter, err = r.inserter(ctx, record.Target); err != nil {
		return in, diag.From(err, st.Target.Span)
	}
	in.record, err = in.inserter.encode(record)
	return in, err
}

func (r *request) insertValues(ctx context.Context, st *syntax.InsertValues) error {
	in, err := r.prepareInsert(ctx, st)
	if err != nil || r.isTrial() {
		return err
	}
	return in.inserter.produce(ctx, in.record)
}

// Target describes the stream or table.
func (in *Inserter) Target() Source { return exportSource(in.target) }

// Add encodes a row for the next Flush. Values go by their columns' exact names, and have
// their types; a column that is left out is null. ROWTIME, a BIGINT, defaults to now.
func (in *Inserter) Add(values map[string]row.Value) error {
	return exported(task.Guard(func() error {
		record, err := in.record(values)
		if err != nil {
			return err
		}
		encoded, err := in.encode(record)
		if err == nil {
			in.pending = append(in.pending, encoded)
		}
		return err
	}))
}

// Flush writes the rows that were added, and returns when the broker has acknowledged them.
func (in *Inserter) Flush(ctx context.Context) error {
	records := in.pending
	in.pending = nil
	if len(records) == 0 {
		return nil
	}
	if now := in.engine.state.Load().catalog.Source(in.target.Name); now == nil || now.Topic.Name != in.target.Topic.Name {
		return exported(refuse("the %s %s has been dropped", in.target.Kind(), in.target.Name))
	}
	return exported(in.produce(ctx, records...))
}

func (in *Inserter) record(values map[string]row.Value) (*plan.Record, error) {
	target := in.target
	record := &plan.Record{Key: make(row.Row, len(target.Key.Columns)), Value: make(row.Row, len(target.Value.Columns))}
	for name, value := range values {
		column, declared := target.Column(name)
		switch {
		case name == "ROWTIME" && value.Kind() == row.BigInt:
			record.Time, record.HasTime = value.Int(), true
		case !declared:
			return nil, refuse("the %s %s has no column %s", target.Kind(), target.Name, name).Suggest(name, target.ColumnNames())
		case column.Header():
			return nil, refuse("%s is a header column, which is read-only", name).Hint("leave it out")
		case !value.IsNull() && value.Kind() != column.Type.Kind:
			return nil, refuse("the column %s is %s, and its value is %s", name, column.Type, value.Kind())
		case column.Role == catalog.InKey:
			record.Key[row.FieldIndex(target.Key.Columns, name)] = value
		default:
			record.Value[row.FieldIndex(target.Value.Columns, name)] = value
		}
	}
	for _, column := range target.Key.Columns {
		if _, given := values[column.Name]; target.Table && !given {
			return nil, refuse("the row has no value for the primary key column %s", column.Name)
		}
	}
	return record, nil
}

func (in *Inserter) encode(record *plan.Record) (encoded *kgo.Record, err error) {
	encoded = new(kgo.Record)
	if record.HasTime {
		encoded.Timestamp = time.UnixMilli(record.Time)
	}
	if encoded.Key, err = encodePart(in.key, record.Key); err == nil {
		encoded.Value, err = encodePart(in.value, record.Value)
	}
	if err != nil {
		return nil, refuse("%w", err)
	}
	return encoded, nil
}

func encodePart(encoder serde.Encoder, values row.Row) ([]byte, error) {
	data, null, err := encoder.Append(nil, values)
	if null {
		return nil, err
	}
	return data, err
}

func (in *Inserter) produce(ctx context.Context, records ...*kgo.Record) error {
	return in.engine.Produce(ctx, in.target.Topic.Name, in.target.Topic.Partitions, records...)
}

// Produce writes records as INSERT does: where Java's partitioner puts them among this many
// partitions, and in an order that timestamps keep. With 0 partitions, each record's own stands.
// A record with no timestamp gets the current time. It returns when all are acknowledged.
func (e *Engine) Produce(ctx context.Context, topic string, partitions int, records ...*kgo.Record) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	return e.runtime.Produce(ctx, topic, partitions, records...)
}

// winsTies reports whether one topic is only ever a table, while another, and all that follows
// from it, are only streams. Queries then take the first's record first, even at an equal time.
func (e *Engine) winsTies(first, second string) bool {
	s := e.state.Load()
	later, isTable := s.downstream(second), false
	for _, source := range s.catalog.Sources() {
		if source.Topic.Name == first && !source.Table || source.Table && slices.Contains(later, source.Topic.Name) {
			return false
		}
		isTable = isTable || source.Topic.Name == first
	}
	return isTable
}
