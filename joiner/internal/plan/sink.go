package plan

import (
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// DefineAs analyses a CREATE … AS SELECT. running is the plan of the query that now fills
// the name, if there is one: OR REPLACE must be able to take over its state.
func (p *Planner) DefineAs(s *syntax.CreateAs, running *Query) (*Definition, error) {
	d, err := p.claimName(s.Name, s.OrReplace, s.IfNotExists)
	if err != nil || d.Exists {
		return d, err
	}
	b, result, err := p.persistentQuery(s.Query)
	if err != nil {
		return nil, err
	}
	result.Name, d.Source, d.Query = s.Name.Name, result, b.plan
	if result.Table != (s.Kind == syntax.Table) {
		return nil, diag.At(s.Name.Span, "the query's result is a %s, since %s", result.Kind(), b.whyThatKind()).
			Hint("write CREATE %s", strings.ToUpper(result.Kind()))
	}
	if slices.Contains(result.Inputs, result.Name) {
		return nil, diag.At(s.Name.Span, "%s cannot be made from itself", result.Name).Hint("give the result another name")
	}
	d.with = readProperties(s.With, s.Name.Span, sinkProperties())
	if b.inherit(result, d.with); d.with.err != nil {
		return nil, d.with.err
	}
	if err := p.finish(d); err != nil {
		return nil, err
	}
	if running != nil && d.Replaces != nil {
		if err := running.state.checkTakeover(b.plan.state, s.Name.Span); err != nil {
			return nil, err
		}
	}
	b.writeTo(result)
	b.plan.Sink.Timestamp, err = p.timestamp(result, slices.Index(result.ColumnNames(), result.Timestamp))
	return d, err
}

// persistentQuery plans a query whose result is stored, and returns that result as a source without a name or a topic.
func (p *Planner) persistentQuery(q *syntax.Query) (*builder, *catalog.Source, error) {
	if q.Limit != nil {
		return nil, nil, diag.At(q.Limit.Span, "a persistent query runs until it is stopped, so it takes no LIMIT").Hint("remove it")
	}
	a, err := p.analyze(q, true)
	if err != nil {
		return nil, nil, err
	}
	for _, in := range a.inputs {
		if in.Table && in.Windowed() {
			return nil, nil, diag.At(in.span, "%s is a windowed table, which a persistent query cannot read", in.Name).
				Hint("declare a stream on the topic %s with WINDOW_TYPE='%s', and read that", syntax.QuoteString(in.Topic.Name), in.Window.Type)
		}
	}
	b := newBuilder(a)
	columns, err := b.build()
	if err != nil {
		return nil, nil, err
	}
	b.plan.state = a.stateShape()
	result := &catalog.Source{Table: a.resultIsTable(), Inputs: a.inputs.names()}
	result.SetColumns(columns)
	result.Window, err = a.resultWindow()
	return b, result, err
}

func (a *analysis) resultWindow() (catalog.Window, error) {
	if !a.aggregating() {
		return a.from().Window, nil
	}
	w, err := a.window()
	if err != nil || w.Kind == Unwindowed {
		return catalog.Window{}, err
	}
	if w.Kind == Session {
		w.Size = 0
	}
	return catalog.Window{Type: string(a.query.Window.Kind), Size: w.Size, Retention: w.Retention}, nil
}

func (a *analysis) whyThatKind() string {
	switch {
	case a.aggregating():
		return "it aggregates"
	case a.from().Table:
		return "it reads only tables"
	}
	return "it reads a stream and does not aggregate"
}

// inherit sets the result's topic and formats from WITH, or else from the FROM source.
func (a *analysis) inherit(result *catalog.Source, w *properties) {
	from := a.from()
	topic := from.Topic
	topic.Name = a.Settings[topicPrefix] + result.Name
	if !a.enabled(inheritReplicas, true) {
		topic.Replicas = 0
	}
	setTopic(result, w, topic)

	key := from.Key
	switch {
	case a.dropsKey():
		key = serde.Spec{Format: serde.None}
	case key.Format == serde.None && len(result.Key.Columns) > 0:
		key = a.defaultSpec(defaultKeyFormat, serde.Kafka)
	}
	setFormats(result, w, key, from.Value)
	if a.dropsKey() && result.Key.Format != serde.None {
		w.refuse(w.either("KEY_FORMAT", "FORMAT"), "PARTITION BY NULL leaves no key, so the key format cannot be %s", result.Key.Format).
			Hint("set only VALUE_FORMAT")
	}
}

func (b *builder) writeTo(target *catalog.Source) {
	sink := &Sink{Topic: target.Topic.Name, Partitions: target.Topic.Partitions, Key: target.Key, Value: target.Value, Window: windowKind(target.Window.Type)}
	sink.Key.NullColumns = b.rekeyed()
	b.plan.Sink = sink
}

// Insertion is the plan of an INSERT INTO … SELECT.
type Insertion struct {
	catalog.Insert
	Query *Query
	// QueryID is the id that the statement chose, or "".
	QueryID string
}

// InsertSelect plans an INSERT INTO … SELECT.
func (p *Planner) InsertSelect(s *syntax.InsertSelect) (*Insertion, error) {
	target, err := p.Source(s.Target.Name, s.Target.Span)
	if err != nil {
		return nil, err
	}
	at := s.Target.Span
	switch {
	case target.Table:
		return nil, diag.At(at, "INSERT INTO … SELECT needs a stream, but %s is a table", target.Name).Hint("use CREATE TABLE … AS SELECT")
	case target.ReadOnly:
		return nil, readOnly(target, at)
	case slices.ContainsFunc(target.Columns, catalog.Column.Header):
		return nil, diag.At(at, "%s has header columns, which are read-only", target.Name).Hint("declare a stream without them on its topic, and insert into that")
	}
	id, err := chosenQueryID(s)
	if err != nil {
		return nil, err
	}
	b, result, err := p.persistentQuery(s.Query)
	switch {
	case err != nil:
		return nil, err
	case result.Table:
		return nil, diag.At(s.Query.Span, "the query's result is a table, since %s, and only a stream can be inserted", b.whyThatKind()).Hint("use CREATE TABLE … AS SELECT")
	case result.Window.Type != target.Window.Type || result.Window.Size != target.Window.Size:
		return nil, diag.At(at, "the keys of %s are %s, but the query's are %s", target.Name, describeWindow(target.Window), describeWindow(result.Window)).
			Hint("insert into a stream with the same WINDOW_TYPE and WINDOW_SIZE")
	}
	if err := b.fitTarget(result, target); err != nil {
		return nil, err
	}
	b.writeTo(target)
	return &Insertion{catalog.Insert{Target: target.Name, Inputs: result.Inputs}, b.plan, id}, nil
}

func readOnly(target *catalog.Source, at diag.Span) error {
	return diag.At(at, "%s is a SOURCE %s, which is read-only", target.Name, strings.ToUpper(target.Kind())).Hint("declare it without SOURCE to write to it")
}

func chosenQueryID(s *syntax.InsertSelect) (string, error) {
	w := readProperties(s.With, s.Target.Span, []string{"QUERY_ID"})
	id := strings.ToUpper(w.text("QUERY_ID"))
	if strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		w.refuse("QUERY_ID", "a query id cannot be %s", syntax.QuoteString(id)).Hint("use only letters, digits and _")
	}
	for _, prefix := range []string{"INSERTQUERY_", "CSAS_", "CTAS_", "CST_"} {
		if strings.HasPrefix(id, prefix) {
			w.refuse("QUERY_ID", "ids that start with %s are reserved for generated ones", prefix).Hint("choose another")
		}
	}
	return id, w.err
}

// fitTarget checks that the result has the target's columns, and widens its decimals to theirs.
func (b *builder) fitTarget(result, target *catalog.Source) error {
	mismatch := diag.At(b.selectSpan(), "the query gives the key %s and the value %s, but %s has the key %s and the value %s",
		describeFields(result.Key.Columns), describeFields(result.Value.Columns), target.Name,
		describeFields(target.Key.Columns), describeFields(target.Value.Columns)).
		Hint("names, order and types must agree: use AS and CAST, and PARTITION BY for another key")
	if !slices.Equal(fieldNames(result.Key.Columns), fieldNames(target.Key.Columns)) || !slices.Equal(fieldNames(result.Value.Columns), fieldNames(target.Value.Columns)) {
		return mismatch
	}
	outputs := b.plan.Root.(*Project).Outputs
	for i, column := range slices.Concat(target.Key.Columns, target.Value.Columns) {
		have := outputs[i].Expr
		if have.Type.Equal(column.Type) {
			continue
		}
		if !widensToDecimal(have, column.Type) {
			return mismatch
		}
		widened, err := expr.Coerce(have, column.Type)
		if err != nil {
			return mismatch
		}
		widened.Text, outputs[i].Expr = have.Text, widened
	}
	return nil
}

func widensToDecimal(e *expr.Expr, to row.Type) bool {
	from := e.Type
	if to.Kind != row.Decimal || !from.Kind.Numeric() {
		return false
	}
	if _, constant := e.Constant(); constant {
		widened, err := expr.Coerce(e, to)
		if err == nil {
			_, err = widened.Once(nil)
		}
		return err == nil
	}
	return from.Kind == row.Decimal && from.Scale <= to.Scale && from.Precision-from.Scale <= to.Precision-to.Scale
}
