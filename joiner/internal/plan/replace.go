package plan

import (
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const startAfresh = "drop it and create it again, or give the new definition another name"

// checkReplacement refuses a definition under which the records already written would mean something else.
func checkReplacement(old, next *catalog.Source, at diag.Span) error {
	refuse := func(what string, from, to any) error {
		return diag.At(at, "OR REPLACE cannot change the %s of %s from %v to %v", what, old.Name, from, to).Hint(startAfresh)
	}
	switch {
	case old.ReadOnly:
		return diag.At(at, "%s is a SOURCE %s, which cannot be replaced", old.Name, strings.ToUpper(old.Kind())).Hint(startAfresh)
	case old.Table != next.Table:
		return refuse("kind", old.Kind(), next.Kind())
	case old.Topic.Name != next.Topic.Name:
		return refuse("topic", syntax.QuoteString(old.Topic.Name), syntax.QuoteString(next.Topic.Name))
	case !row.EqualFields(old.Key.Columns, next.Key.Columns):
		return refuse("key", describeFields(old.Key.Columns), describeFields(next.Key.Columns))
	case describeFormat(old.Key) != describeFormat(next.Key):
		return refuse("key format", describeFormat(old.Key), describeFormat(next.Key))
	case describeFormat(old.Value) != describeFormat(next.Value):
		return refuse("value format", describeFormat(old.Value), describeFormat(next.Value))
	case old.Window.Type != next.Window.Type || old.Window.Size != next.Window.Size:
		return refuse("keys", describeWindow(old.Window), describeWindow(next.Window))
	case describeTime(old) != describeTime(next):
		return refuse("time", describeTime(old), describeTime(next))
	}
	before, after := outsideKey(old), outsideKey(next)
	for i, column := range before {
		if i >= len(after) || !sameColumn(column, after[i]) {
			return diag.At(at, "OR REPLACE can only add columns at the end, but %s %s of %s is missing, moved or changed", column.Name, column.Type, old.Name).
				Hint("keep the old columns as they are, or %s", startAfresh)
		}
	}
	return nil
}

func outsideKey(source *catalog.Source) []catalog.Column {
	return slices.DeleteFunc(slices.Clone(source.Columns), func(c catalog.Column) bool { return c.Role == catalog.InKey })
}

func sameColumn(a, b catalog.Column) bool {
	return a.Name == b.Name && a.Type.Equal(b.Type) && a.Role == b.Role && a.HeaderKey == b.HeaderKey
}

// describeFormat names a format with the options that change its bytes.
func describeFormat(spec serde.Spec) string {
	text := string(spec.Format)
	if spec.Delimiter != 0 {
		text += " with " + syntax.QuoteString(string(spec.Delimiter))
	}
	if spec.Nullable != "" {
		text += " with " + spec.Nullable + " nulls"
	}
	if !spec.Key && !spec.Wrapped && spec.Format.CanWrap() {
		text = "unwrapped " + text
	}
	return text
}

func describeTime(source *catalog.Source) string {
	switch {
	case source.Timestamp == "":
		return "the record's timestamp"
	case source.TimestampFormat == "":
		return "the column " + source.Timestamp
	}
	return "the column " + source.Timestamp + " as " + syntax.QuoteString(source.TimestampFormat)
}

// stateShape is what must stay the same for a new plan to take over a running query's position and state.
type stateShape struct {
	// fixed names the step, if any, that rules out a replacement altogether.
	fixed string
	// The rest are lists, in words.
	sources, grouping, aggregates, aggregateInputs string
	// filtersTable is set if an aggregate reads a table through WHERE, which then has state of its own.
	filtersTable bool
}

func (a *analysis) stateShape() stateShape {
	shape := stateShape{sources: listed(a.inputs.names(), "and"), grouping: "nothing"}
	switch {
	case len(a.joins) > 0:
		shape.fixed = "a join"
	case a.query.Window != nil:
		shape.fixed = "a windowed aggregate"
	case a.aggregating():
		read := lists.Map(columnRefs(slices.Concat(a.selected(), a.groupBy, []syntax.Expr{a.where, a.having})...), unqualified)
		shape.aggregateInputs = listed(slices.Compact(slices.Sorted(slices.Values(read))), "and")
		shape.grouping, shape.aggregates = listed(lists.Map(a.groupBy, unqualified), "and"), listed(lists.Map(a.aggregates, unqualified), "and")
		shape.filtersTable = a.from().Table && a.where != nil
	}
	return shape
}

// unqualified returns an expression's text without the alias of its one source.
func unqualified[T syntax.Expr](e T) string {
	return syntax.Format(syntax.Rewrite(e, func(e syntax.Expr) syntax.Expr {
		if ref, ok := e.(*syntax.ColumnRef); ok {
			return &syntax.ColumnRef{Name: ref.Name}
		}
		return nil
	}))
}

func (old stateShape) checkTakeover(next stateShape, at diag.Span) error {
	refuse := func(what, from, to string) error {
		return diag.At(at, "the running query keeps its position and state, so OR REPLACE cannot change %s from %s to %s", what, from, to).Hint(startAfresh)
	}
	for _, fixed := range []string{old.fixed, next.fixed} {
		if fixed != "" {
			return diag.At(at, "OR REPLACE cannot be used where the old or the new query has %s", fixed).Hint(startAfresh)
		}
	}
	switch {
	case old.sources != next.sources:
		return refuse("what it reads", old.sources, next.sources)
	case old.grouping != next.grouping:
		return refuse("what it groups by", old.grouping, next.grouping)
	case old.aggregates != next.aggregates:
		return refuse("its aggregates", old.aggregates, next.aggregates)
	case old.aggregateInputs != next.aggregateInputs:
		return refuse("the columns that its aggregation reads", old.aggregateInputs, next.aggregateInputs)
	case old.filtersTable != next.filtersTable:
		return diag.At(at, "OR REPLACE cannot add or remove the WHERE of an aggregate over a table").Hint(startAfresh)
	}
	return nil
}
