package plan

import (
	"context"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// The settings that planning reads.
const (
	defaultKeyFormat   = "ksql.persistence.default.format.key"
	defaultValueFormat = "ksql.persistence.default.format.value"
	wrapSingleValues   = "ksql.persistence.wrap.single.values"
	topicPrefix        = "ksql.output.topic.name.prefix"
	inheritReplicas    = "ksql.create.topic.inherit.source.replicas.enabled"
	replaceEnabled     = "ksql.create.or.replace.enabled"
	insertsEnabled     = "ksql.insert.into.values.enabled"
	pullsEnabled       = "ksql.pull.queries.enable"
	streamPullsEnabled = "ksql.query.pull.stream.enabled"
	tableScanEnabled   = "ksql.query.pull.table.scan.enabled"
	rangeScanEnabled   = "ksql.query.pull.range.scan.enabled"
	strictTimestamps   = "ksql.timestamp.throw.on.invalid"
	misplacedKeys      = "brooklet.misplaced.keys"

	// TrustTopics, set to true, accepts an existing topic whatever a statement says of it.
	// It is for test runners, whose topics are made before the statements that describe them.
	TrustTopics = "brooklet.internal.trust.topics"
)

// Planner analyses statements. It reads the catalogue and the registry, and changes neither.
// Its refusals are *diag.Error.
type Planner struct {
	Catalog *catalog.Catalog
	Funcs   *fn.Catalog
	Codecs  *serde.Codecs
	// Infer gives the columns that a statement leaves to the registry. If nil, Codecs does.
	Infer func(context.Context, serde.Spec) ([]row.Field, error)
	// Settings holds the session's properties over the server's.
	Settings map[string]string
	// OnFinding hears of a constant, as in INSERT … VALUES, that ksqlDB would get wrong. It may be nil.
	OnFinding func(cause, message string)
	// PullMemo, if set, is that of the table that a pull query reads.
	PullMemo *PullMemo
}

// Source finds a stream or table, or refuses the name.
func (p *Planner) Source(name string, at diag.Span) (*catalog.Source, error) {
	if source := p.Catalog.Source(name); source != nil {
		return source, nil
	}
	return nil, diag.At(at, "there is no stream or table %s", syntax.QuoteName(name)).
		Hint("create it first; SHOW STREAMS and SHOW TABLES list what exists").
		Suggest(name, p.Catalog.SourceNames())
}

// Type resolves a type as written, expanding the names that CREATE TYPE has defined.
func (p *Planner) Type(t *syntax.Type) (row.Type, error) { return p.compiler().Type(t) }

func (p *Planner) compiler() *expr.Compiler {
	return &expr.Compiler{Funcs: p.Funcs, Types: p.Catalog.Type, Properties: p.Settings}
}

func (p *Planner) enabled(setting string, byDefault bool) bool {
	if value, set := p.Settings[setting]; set {
		return strings.EqualFold(strings.TrimSpace(value), "true")
	}
	return byDefault
}

// sourceOfKind finds the source that a statement names as a STREAM or a TABLE.
func (p *Planner) sourceOfKind(name syntax.Ident, kind syntax.SourceKind, verb string) (*catalog.Source, error) {
	source, err := p.Source(name.Name, name.Span)
	if err != nil {
		return nil, err
	}
	if source.Table != (kind == syntax.Table) {
		return nil, diag.At(name.Span, "%s is a %s, not a %s", source.Name, source.Kind(), strings.ToLower(string(kind))).
			Hint("write %s %s", verb, strings.ToUpper(source.Kind()))
	}
	return source, nil
}

// listed joins names for a message: "A", "A and B", "A, B and C".
func listed(names []string, conjunction string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
}

func fieldNames(fields []row.Field) []string {
	return lists.Map(fields, func(f row.Field) string { return f.Name })
}

func describeFields(fields []row.Field) string {
	return "(" + strings.Join(lists.Map(fields, func(f row.Field) string {
		return syntax.QuoteName(f.Name) + " " + f.Type.String()
	}), ", ") + ")"
}
