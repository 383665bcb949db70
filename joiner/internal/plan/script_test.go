package plan_test

import (
	"os"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// session plans statements one after another, as the engine does, but runs none.
type session struct {
	*plan.Planner
	t       testing.TB
	topics  map[string]*catalog.Topic
	running map[string]*plan.Query

	// What the latest statement gave.
	defined   *catalog.Source
	query     *plan.Query
	selection *plan.Selection
	record    *plan.Record
}

func newSession(t testing.TB) *session {
	languages := []format.Language{avro.Language{}}
	schemas, err := registry.Open(registry.Options{Languages: languages})
	if err != nil {
		t.Fatal(err)
	}
	return &session{
		Planner: &plan.Planner{Catalog: catalog.New(), Funcs: fn.Builtins(), Codecs: serde.New(schemas.Local(), languages...), Settings: map[string]string{}},
		t:       t, topics: map[string]*catalog.Topic{}, running: map[string]*plan.Query{},
	}
}

// newShop returns a session with the sources of testdata/shop.sql.
func newShop(t testing.TB) *session {
	text, err := os.ReadFile("testdata/shop.sql")
	if err != nil {
		t.Fatal(err)
	}
	return newSession(t).must(string(text))
}

func (s *session) must(text string) *session {
	s.t.Helper()
	if err := s.try(text); err != nil {
		s.t.Fatalf("%s\n%v", text, err)
	}
	return s
}

func (s *session) try(text string) error {
	statements, err := syntax.Parse(text)
	for i := 0; i < len(statements) && err == nil; i++ {
		err = s.plan(statements[i])
	}
	return err
}

func (s *session) plan(statement syntax.Statement) (err error) {
	switch st := statement.(type) {
	case *syntax.Set:
		s.Settings[st.Name.Name] = st.Value
	case *syntax.CreateSource:
		return s.create(s.Define(s.t.Context(), st))
	case *syntax.CreateAs:
		return s.create(s.DefineAs(st, s.running[st.Name.Name]))
	case *syntax.AlterSource:
		if s.defined, err = s.Alter(st); err == nil {
			s.Catalog.Put(s.defined)
		}
	case *syntax.DropSource:
		if _, err = s.Drop(st); err == nil {
			s.Catalog.Drop(st.Name.Name)
		}
	case *syntax.InsertSelect:
		insertion, err := s.InsertSelect(st)
		if err != nil {
			return err
		}
		s.query = insertion.Query
		s.Catalog.PutInsert("INSERTQUERY_0", insertion.Insert)
	case *syntax.InsertValues:
		s.record, err = s.InsertValues(st)
	case *syntax.Query:
		if s.selection, err = s.Select(st); err == nil {
			s.query = s.selection.Query
		}
	case *syntax.AssertSource:
		err = s.AssertSource(st)
	default:
		s.t.Fatalf("%T is not the planner's", statement)
	}
	return err
}

func (s *session) create(d *plan.Definition, err error) error {
	if err != nil || d.Exists {
		return err
	}
	if err := d.UseTopic(s.topics[d.Source.Topic.Name]); err != nil {
		return err
	}
	for _, spec := range []serde.Spec{d.Source.Key, d.Source.Value} {
		if err := s.Codecs.Register(s.t.Context(), spec, d.Query != nil); err != nil {
			return err
		}
	}
	s.Catalog.Put(d.Source)
	s.topics[d.Source.Topic.Name], s.running[d.Source.Name] = &d.Source.Topic, d.Query
	s.defined, s.query = d.Source, d.Query
	return nil
}

// names lists columns, with a star after each of the key.
func names(columns []catalog.Column) string {
	var list []string
	for _, column := range columns {
		if column.Role == catalog.InKey {
			column.Name += "*"
		}
		list = append(list, column.Name)
	}
	return strings.Join(list, " ")
}
