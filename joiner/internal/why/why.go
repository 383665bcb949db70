// Package why explains what a query did with its input records: the rows that each gave, or why it gave none.
//
// Nothing is recorded for this while a query runs, apart from the offsets of its recent rounds.
// An answer reads a bounded part of the topics, and runs those records through a copy of the
// real plan, in the order of the real rounds, with probes between the operators. The recent
// records are explained; older ones are searched only for the keys that those need.
package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// Job is a query to explain.
type Job struct {
	Name    string
	Plan    *plan.Query
	Columns []row.Field // of the plan's results
	Codecs  *serde.Codecs
	Topics  Topics
	// History is nil for a query that has not run: all records then count, merged by time.
	History *task.History
	// Derived names the inputs that other queries write.
	Derived      []string
	OnePartition bool

	asKsqlDB bool // misplaced keys stay where they are
	writes   bool // a replay encodes the sink's records
}

// Check returns what is wrong with a question.
func (q Question) Check() error {
	switch {
	case q.Recent < 0 || q.Recent > maxRecent:
		return fmt.Errorf("the number of recent records is %d, but must be from 1 to %d", q.Recent, maxRecent)
	case q.Search > maxSearch:
		return fmt.Errorf("the number of records to search is %d, but can be %d at most", q.Search, maxSearch)
	case q.Key != "" && q.Record != nil:
		return errors.New("ask about a key or about a record, not both")
	}
	return nil
}

// Explain answers a question about a query.
func (job *Job) Explain(ctx context.Context, q Question) (Report, error) {
	r, err := job.replay(ctx, q)
	if err != nil {
		return Report{}, err
	}
	return r.report(q), nil
}

// replay traces the records that a question is about, or fewer if their joins give too many rows.
func (job *Job) replay(ctx context.Context, q Question) (*replay, error) {
	inputs, err := job.newInputs(ctx)
	if err != nil {
		return nil, err
	}
	q.Recent, q.Search = cmp.Or(q.Recent, defaultRecent), cmp.Or(q.Search, defaultSearch)
	for {
		r, err := job.trace(ctx, inputs, q)
		if !errors.Is(err, errTooMuchWork) || q.Recent == 1 {
			return r, err
		}
		q.Recent = max(q.Recent/8, 1)
		q.Search = min(q.Search, q.Recent)
	}
}

func (job *Job) newInputs(ctx context.Context) ([]*input, error) {
	graph, err := task.New(ctx, task.Config{Plan: &plan.Query{Root: job.Plan.Root}, Codecs: job.Codecs, State: state.New(), OnePartition: job.OnePartition})
	if err != nil {
		return nil, err
	}
	inputs, speller := make([]*input, len(graph.Inputs)), newSpeller(ctx, job.Codecs)
	for number := range inputs {
		if inputs[number], err = newInput(graph, number, speller); err != nil {
			return nil, err
		}
	}
	plan.Walk(job.Plan.Root, func(node plan.Node) {
		j, ok := node.(*plan.Join)
		if !ok {
			return
		}
		for i, slot := range []int{j.LeftKey, j.RightKey} {
			side := j.Inputs()[i]
			if source, key := sourceOf(side, expr.Column(slot, job.Plan.Slot(side, slot).Type)); source != nil {
				in := inputOf(inputs, source)
				in.joinOn(key)
				in.lookedUp = side == j.Right && (j.Kind == plan.StreamTable || j.Kind == plan.ForeignKey)
				in.windowed = j.Kind == plan.StreamStream
			}
		}
	})
	return inputs, nil
}

// trace replays the recent records. As long as those that are to be explained need further
// keys, it searches the older records for them, and replays again: once for each join at most.
func (job *Job) trace(ctx context.Context, inputs []*input, q Question) (*replay, error) {
	var asked []*record
	for _, in := range inputs {
		err := in.readRecent(ctx, job, q.Recent)
		if err == nil && q.Record != nil {
			asked, err = in.appendRecord(ctx, asked, job, *q.Record)
		}
		if err != nil {
			return nil, err
		}
	}
	var searched map[string]bool
	for pass := 0; ; pass++ {
		for _, in := range inputs {
			in.pick(q, asked)
		}
		r, err := runReplay(ctx, job, inputs)
		if err != nil {
			return nil, err
		}
		needed := r.neededKeys(q)
		deep := slices.DeleteFunc(slices.Clone(inputs), func(in *input) bool { return !in.needsSearch(q, needed) })
		if len(deep) == 0 || pass > len(r.joins) || pass > 0 && maps.Equal(needed, searched) {
			return r, nil
		}
		searched = needed
		for _, in := range deep {
			if err := in.search(ctx, job.History, q.Search, func(k keys) bool { return q.Key != "" && k.is(q.Key) || k.among(needed) }); err != nil {
				return nil, err
			}
		}
	}
}

func (in *input) needsSearch(q Question, needed map[string]bool) bool {
	isFound := in.Table || in.windowed || q.Record != nil // by the records of others
	return q.Search > 0 && len(in.rest.open()) > 0 && (q.Key != "" || isFound && len(needed) > 0)
}

// appendRecord reads one record, if this input has it.
func (in *input) appendRecord(ctx context.Context, records []*record, job *Job, at Place) ([]*record, error) {
	if in.Topic != at.Topic {
		return records, nil
	}
	starts, ends, err := job.Topics.Bounds(ctx, in.Topic)
	if err != nil || at.Partition < 0 || int(at.Partition) >= len(ends) || at.Offset < starts[at.Partition] || at.Offset >= ends[at.Partition] {
		return records, err
	}
	err = job.Topics.ReadRange(ctx, at.Topic, at.Partition, at.Offset, at.Offset+1, func(raw *kgo.Record) error {
		adopted, err := in.adopt([]*kgo.Record{copyOf(raw)}, job.History)
		records = append(records, adopted...)
		return err
	})
	return records, err
}

// pick marks the records that a question is about, and adds the one that it names if that has not been read.
func (in *input) pick(q Question, asked []*record) {
	for _, r := range asked {
		if r.input == in && !slices.ContainsFunc(in.records(), func(read *record) bool { return read.place() == r.place() }) {
			in.older = append(in.older, r)
			slices.SortFunc(in.older, func(a, b *record) int { return cmp.Compare(a.Offset, b.Offset) })
		}
	}
	for i, r := range in.records() {
		switch {
		case q.Record != nil:
			r.picked = r.place() == *q.Record
		case q.Key != "":
			r.picked = r.is(q.Key)
		default:
			r.picked = i >= len(in.older)
		}
	}
}

// neededKeys returns the cores of the keys that are asked about, or that the picked records are joined on.
func (r *replay) neededKeys(q Question) map[string]bool {
	cores := map[string]bool{}
	if q.Key != "" {
		cores[spell(q.Key).core] = true
	}
	for _, record := range r.records {
		for _, a := range record.arrivals {
			if record.picked && a.text != nil {
				for _, s := range a.spellings() {
					cores[s.core] = true
				}
			}
		}
	}
	return cores
}
