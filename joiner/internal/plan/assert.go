package plan

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// ErrMismatch means that a definition is not what an ASSERT STREAM or ASSERT TABLE says.
var ErrMismatch = errors.New("the assertion does not hold")

// Expected computes the columns and values that an ASSERT VALUES or ASSERT NULL VALUES expects.
func (p *Planner) Expected(s *syntax.AssertValues) (target *catalog.Source, columns []row.Field, values row.Row, err error) {
	if target, err = p.Source(s.Source.Name, s.Source.Span); err != nil {
		return nil, nil, nil, err
	}
	columns = target.Key.Columns
	if !s.Tombstone {
		columns = slices.Concat(columns, target.Value.Columns)
	}
	if columns, err = (&input{Source: target}).listedColumns(s.Columns, columns); err != nil {
		return nil, nil, nil, err
	}
	values, err = p.constants(s.Values, columns, s.Span)
	return target, columns, values, err
}

// AssertSource checks a definition's kind, its columns if they are listed, and each property that is listed.
func (p *Planner) AssertSource(s *syntax.AssertSource) error {
	source, err := p.Source(s.Name.Name, s.Name.Span)
	if err != nil {
		return err
	}
	if source.Table != (s.Kind == syntax.Table) {
		return diag.At(s.Name.Span, "%w: %s is a %s", ErrMismatch, source.Name, source.Kind())
	}
	columns, err := p.Columns(s.Columns)
	if err != nil {
		return err
	}
	expected := &catalog.Source{}
	expected.SetColumns(columns)
	if columns != nil && (!row.EqualFields(expected.Key.Columns, source.Key.Columns) || !slices.EqualFunc(outsideKey(expected), outsideKey(source), sameColumn)) {
		return diag.At(s.Name.Span, "%w: %s has the key %s and the other columns %s", ErrMismatch, source.Name, describeFields(source.Key.Columns),
			describeFields(lists.Map(outsideKey(source), func(c catalog.Column) row.Field { return c.Field })))
	}
	w := readProperties(s.With, s.Name.Span, sourceProperties())
	for _, property := range s.With {
		name := property.Name.Name
		if have, want, ok := compareProperty(source, w, name); !ok {
			w.refuse(name, "ASSERT cannot check %s", name).Hint("remove it")
		} else if have != want {
			w.refuse(name, "%w: %s of %s is %s", ErrMismatch, name, source.Name, syntax.QuoteString(have))
		}
	}
	return w.err
}

// compareProperty returns a source's value of a property, and the clause's, in one spelling.
func compareProperty(source *catalog.Source, w *properties, name string) (have, want string, ok bool) {
	exact := w.text(name)
	folded := strings.ToUpper(exact)
	switch name {
	case "KAFKA_TOPIC":
		return source.Topic.Name, exact, true
	case "PARTITIONS":
		return strconv.Itoa(source.Topic.Partitions), exact, true
	case "REPLICAS":
		return strconv.Itoa(source.Topic.Replicas), exact, true
	case "KEY_FORMAT":
		return string(source.Key.Format), folded, true
	case "VALUE_FORMAT":
		return string(source.Value.Format), folded, true
	case "FORMAT":
		return listed(slices.Compact([]string{string(source.Key.Format), string(source.Value.Format)}), "and"), folded, true
	case "WRAP_SINGLE_VALUE":
		return strconv.FormatBool(source.Value.Wrapped), strings.ToLower(exact), true
	case "TIMESTAMP":
		return source.Timestamp, timestampColumn(w), true
	case "TIMESTAMP_FORMAT":
		return source.TimestampFormat, exact, true
	case "WINDOW_TYPE":
		return source.Window.Type, folded, true
	case "WINDOW_SIZE":
		if size, err := syntax.ParseDuration(exact); err == nil {
			exact = describeMillis(size.Millis())
		}
		return describeMillis(source.Window.Size), exact, true
	}
	return "", "", false
}
