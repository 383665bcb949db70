package joiner

import (
	"maps"
	"slices"
	"sync"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// state is all that statements have defined. It is never changed: a change makes a new one.
type state struct {
	catalog *catalog.Catalog
	queries []*definition // the persistent ones, in order of creation
	// started counts the persistent queries so far, and numbers their ids; sequence counts commands.
	started  int
	sequence int64
	paused   map[string]bool         // by query id
	files    map[string]fileProgress // by path

	// grouped remembers units, which is slow for many queries.
	grouping sync.Once
	grouped  [][]string
}

// definition is what a query is, apart from how it is doing.
type definition struct {
	id, sql string
	kind    QueryKind
	plan    *plan.Query // nil for a table pull or a PRINT
	columns []catalog.Column
	inputs  []string
	// sink is nil when the rows go to a client. For a SOURCE TABLE's query it is that table.
	sink *catalog.Source
	// inserts is set for INSERT INTO, whose sink has a life of its own.
	inserts bool
	// overrides are the session's properties, and reset the resulting auto.offset.reset.
	overrides map[string]string
	reset     string
	// ends is where its inputs ended when it was created, if the catalogue is stored.
	ends map[string][]int64
	// storage names its file and internal topics, if its id alone might not be unique on the cluster.
	storage     string
	atLeastOnce bool
}

// change is what a statement does, as data. Planning makes it and alters nothing.
//
// It is carried out in separate steps: the topics and schemas that it needs (request.provide),
// its record (Engine.store), the queries and the state (Engine.enact), and the topics and
// schemas that it drops (request.remove). Whoever reads the record takes only the third.
type change struct {
	command Command
	record  *record
	// instead replaces the command as the reply of a statement that leaves the state alone.
	instead Reply

	put         *catalog.Source
	createTopic bool // put's
	drop        *catalog.Source
	deleteTopic bool // drop's, with its subjects

	putType  *row.Field
	dropType string

	start               *definition // takes over from the query of the same id, if there is one
	stop, pause, resume []string
	closePush           string
}

func newState(predefined *catalog.Source) *state {
	s := &state{catalog: catalog.New(), paused: map[string]bool{}, files: map[string]fileProgress{}}
	if predefined != nil {
		s.catalog.Put(predefined)
	}
	return s
}

// reachesKafka reports whether the change has work on topics or schemas, which a crash could leave half done.
func (c *change) reachesKafka() bool {
	return c.createTopic || c.deleteTopic || len(c.stop) > 0 ||
		c.put != nil && (c.put.Key.Format.UsesRegistry() || c.put.Value.Format.UsesRegistry())
}

// with returns the state after c.
func (s *state) with(c *change) *state {
	next := &state{
		catalog: s.catalog.Clone(), queries: slices.Clone(s.queries), started: s.started, sequence: s.sequence + 1,
		paused: maps.Clone(s.paused), files: maps.Clone(s.files),
	}
	if file := c.record.File; file != nil {
		next.files[file.Path] = *file
	}
	for _, id := range c.pause {
		next.paused[id] = true
	}
	for _, id := range c.resume {
		delete(next.paused, id)
	}
	for _, id := range c.stop {
		next.remove(id)
	}
	if c.drop != nil {
		next.catalog.Drop(c.drop.Name)
	}
	if c.put != nil {
		next.catalog.Put(c.put)
	}
	if c.putType != nil {
		next.catalog.PutType(c.putType.Name, c.putType.Type)
	}
	if c.dropType != "" {
		next.catalog.DropType(c.dropType)
	}
	if c.start != nil {
		next.add(c.start)
	}
	return next
}

func (s *state) add(d *definition) {
	if d.inserts {
		s.catalog.PutInsert(d.id, catalog.Insert{Target: d.sink.Name, Inputs: d.inputs})
	}
	if i := s.index(d.id); i >= 0 {
		s.queries[i] = d
		return
	}
	s.queries = append(s.queries, d)
	s.started++
}

func (s *state) remove(id string) {
	i := s.index(id)
	s.catalog.DropInsert(id)
	delete(s.paused, id)
	if sink := *s.catalog.Source(s.queries[i].sink.Name); sink.QueryID == id {
		sink.QueryID = ""
		s.catalog.Put(&sink)
	}
	s.queries = slices.Delete(s.queries, i, i+1)
}

func (s *state) index(id string) int {
	return slices.IndexFunc(s.queries, func(d *definition) bool { return d.id == id })
}

// query returns the persistent query with this id, or nil.
func (s *state) query(id string) *definition {
	if i := s.index(id); i >= 0 {
		return s.queries[i]
	}
	return nil
}

func (s *state) queryIDs() []string {
	return lists.Map(s.queries, func(d *definition) string { return d.id })
}

// downstream returns a topic and every topic that persistent queries fill from it, directly or not.
func (s *state) downstream(topic string) []string {
	topics := []string{topic}
	for i := 0; i < len(topics); i++ {
		for _, d := range s.queries {
			if slices.Contains(d.sourceTopics(), topics[i]) && !slices.Contains(topics, d.sink.Topic.Name) {
				topics = append(topics, d.sink.Topic.Name)
			}
		}
	}
	return topics
}

func (d *definition) sourceTopics() []string {
	if d.plan == nil {
		return nil
	}
	return lists.Map(d.plan.Sources(), func(source *plan.Source) string { return source.Topic })
}

// materializes reports whether d is a SOURCE TABLE's query, which lives exactly as long as its table.
func (d *definition) materializes() bool { return d.sink != nil && d.plan.Sink == nil }
