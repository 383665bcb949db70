package joiner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// recordFormat is the version of a record's JSON.
const recordFormat = 1

// record is a statement with all that planning it learned from outside the catalogue. Planned
// again on the records before it, it gives the same change, and needs no broker or registry.
type record struct {
	Format   int
	Sequence int64
	// SQL has its variables filled in. It is empty in a record that only holds File.
	SQL string `json:",omitempty"`
	// Defaults are the server's properties at the time, and Overrides the session's.
	Defaults, Overrides map[string]string `json:",omitempty"`
	DefaultPartitions   int               `json:",omitempty"`
	// Topics are those that the statement asked about, as it found them: nil for a missing one.
	Topics map[string]*catalog.Topic `json:",omitempty"`
	// Inferred holds the columns that the registry gave, by subject.
	Inferred map[string][]row.Field `json:",omitempty"`
	// QueryID is the query that the statement starts, and Ends where its inputs ended then.
	QueryID string             `json:",omitempty"`
	Ends    map[string][]int64 `json:",omitempty"`
	// Storage names the query's file and internal topics, if instances share it.
	Storage string `json:",omitempty"`
	// File says how far a file that is applied once has come.
	File *fileProgress `json:",omitempty"`

	// replayed is set once the record is complete: planning reads its facts, and adds none.
	replayed bool
}

// newRecord starts the record of a statement that is about to be planned.
func (r *request) newRecord(sql string) *record {
	return &record{
		Format: recordFormat, Sequence: r.state().sequence, SQL: sql,
		Defaults: withoutSecrets(r.engine.defaults), Overrides: withoutSecrets(r.properties),
		DefaultPartitions: r.engine.config.DefaultPartitions,
		Topics:            map[string]*catalog.Topic{}, Inferred: map[string][]row.Field{},
	}
}

func withoutSecrets(properties map[string]string) map[string]string {
	safe := make(map[string]string, len(properties))
	for name, value := range properties {
		safe[name] = shown(name, value)
	}
	return safe
}

func decodeRecord(data []byte) (*record, error) {
	rec := &record{replayed: true}
	if err := json.Unmarshal(data, rec); err != nil {
		return nil, fmt.Errorf("it cannot be read: %w", err)
	}
	if rec.Format != recordFormat {
		return nil, fmt.Errorf("it has format %d, but this brooklet reads format %d: upgrade brooklet", rec.Format, recordFormat)
	}
	return rec, nil
}

// topic returns what ask says of a topic, or said when the record was made. A nil record just asks.
func (rec *record) topic(name string, ask func() (*catalog.Topic, error)) (*catalog.Topic, error) {
	if rec != nil && rec.replayed {
		return rec.Topics[name], nil
	}
	topic, err := ask()
	if rec != nil {
		rec.Topics[name] = topic
	}
	return topic, err
}

// infer is the planner's way to the registry's columns.
func (r *request) infer(ctx context.Context, spec serde.Spec) ([]row.Field, error) {
	rec := r.topics.record
	if rec != nil && rec.replayed {
		if fields, ok := rec.Inferred[spec.Subject()]; ok {
			return fields, nil
		}
		return nil, serde.ErrNotFound
	}
	fields, err := r.codecs.Infer(ctx, spec)
	if rec != nil && err == nil {
		rec.Inferred[spec.Subject()] = fields
	}
	return fields, err
}

// replan returns the change that a stored record makes to a state.
func (e *Engine) replan(ctx context.Context, s *state, rec *record) (*change, error) {
	c := &change{}
	if rec.SQL != "" {
		r := (&Session{Settings{properties: rec.Overrides}, e}).newRequest()
		r.scratch, r.defaults, r.topics.record = s, rec.Defaults, rec
		statement, err := r.parse(Script{Text: rec.SQL}.Split()[0])
		if err != nil {
			return nil, err
		}
		planned := r.planning(rec.SQL, statement)
		if planned == nil {
			return nil, errors.New("it is not a statement that changes the catalogue")
		}
		if c, err = planned(ctx); err != nil {
			return nil, err
		}
	}
	if c.instead != nil || c.command.QueryID != rec.QueryID {
		return nil, errors.New("it does not follow from the statements before it")
	}
	c.record, c.command.Sequence = rec, rec.Sequence
	if c.start != nil {
		c.start.ends, c.start.storage = rec.Ends, rec.Storage
	}
	return c, nil
}
