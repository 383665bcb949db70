package why

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// replay runs records through a copy of a plan, one at a time, and notes what becomes of each.
type replay struct {
	*Job
	inputs  []*input
	records []turn  // in the order of processing
	joins   []*join // from left to right

	advances []task.Advance // those still to come
	current  *record
	// origin is the records that the event in hand is made of.
	origin []*record
	// carried holds the origins of the current record's rows while they cross partitions.
	carried  [][]*record
	arrivals []*arrival
	work     int
	findings []Finding
	written  []*kgo.Record // the sink's, if the job asks for them
}

// turn is a record with its place in the order of processing.
type turn struct {
	*record
	round, time int64
}

// fate is what a replay saw of a record.
type fate struct {
	fault    *op.Fault // why the engine skipped it
	arrivals []*arrival
	// rejected is the WHERE that turned down the last row that it was part of.
	rejected string
	rows     []string
	rowCount int
	met      []*record
}

// What is kept of one record.
const (
	keptRows     = 5
	keptPartners = 20
)

// maxWork bounds the rows that a replay's joins may give: a hot key makes them quadratic.
const maxWork = 1_000_000

var errTooMuchWork = errors.New("the joins give too many rows")

func runReplay(ctx context.Context, job *Job, inputs []*input) (*replay, error) {
	r := &replay{Job: job, inputs: inputs, records: merge(inputs, job.History)}
	graph, err := task.New(ctx, task.Config{
		Plan: r.probed(), Codecs: job.Codecs, State: state.New(), OnePartition: job.OnePartition, OnFault: r.fault,
		Carry: func(_ context.Context, _ task.Topic, parcels []task.Parcel) ([]task.Parcel, error) {
			return parcels, nil
		},
	})
	if err != nil {
		return nil, err
	}
	for _, t := range r.records {
		t.fate = fate{}
	}
	if job.History != nil {
		r.advances = job.History.Advances
	}
	for _, t := range r.records {
		if t.state == processed && err == nil {
			err = cmp.Or(ctx.Err(), r.advance(graph, t.round), r.run(graph, t.record))
		}
	}
	if err == nil {
		err = r.advance(graph, math.MaxInt64)
	}
	if ctx.Err() != nil || errors.Is(err, errTooMuchWork) {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if err != nil {
		r.find(op.Fault{Cause: "query-failed", Message: err.Error()})
	}
	return r, nil
}

func (r *replay) run(graph *task.Graph, record *record) error {
	r.current, r.carried = record, r.carried[:0]
	one := record.Record
	if r.asKsqlDB {
		one.Home = record.partition % int32(record.input.Partitions)
	}
	return graph.Run([]task.Batch{{Input: record.input.number, Partition: record.partition, Records: []task.Record{one}}}, r.emit)
}

// advance moves stream time as the query did before a round.
func (r *replay) advance(graph *task.Graph, round int64) (err error) {
	for ; len(r.advances) > 0 && r.advances[0].Round < round && err == nil; r.advances = r.advances[1:] {
		r.current, r.origin = &record{}, nil
		for _, j := range r.joins {
			j.advanced = max(j.advanced, r.advances[0].Time)
		}
		err = graph.Advance(r.advances[0].Time, r.emit)
	}
	return err
}

// merge puts the records in the order in which the query took them: by round, and in a round by time.
func merge(inputs []*input, history *task.History) (turns []turn) {
	for _, in := range inputs {
		last, rounds := map[int32]turn{}, map[int32]func(int64) int64{}
		for _, record := range in.records() {
			next := turn{record: record, time: max(record.Time, 0)}
			switch {
			case record.state == beforeStart:
				next.round = -1
			case record.state == pending:
				next.round = math.MaxInt64
			case history != nil:
				if rounds[record.partition] == nil {
					rounds[record.partition] = history.Rounds(in.number, record.partition)
				}
				next.round = rounds[record.partition](record.Offset)
			}
			if previous := last[record.partition]; previous.round == next.round {
				next.time = max(next.time, previous.time)
			}
			last[record.partition], turns = next, append(turns, next)
		}
	}
	slices.SortFunc(turns, func(a, b turn) int {
		return cmp.Or(cmp.Compare(a.round, b.round), cmp.Compare(a.time, b.time), cmp.Compare(a.input.number, b.input.number),
			cmp.Compare(a.partition, b.partition), cmp.Compare(a.Offset, b.Offset))
	})
	return turns
}

func (r *replay) emit(output *task.Output) error {
	if r.writes {
		for record := range output.Records {
			r.written = append(r.written, copyOf(record))
		}
	}
	output.Release()
	return nil
}

func (r *replay) fault(f op.Fault) {
	switch {
	case f.Kind == op.Finding:
		f.Message = Place{f.Topic, f.Partition, f.Offset}.String() + ": " + f.Message
		r.find(f)
	case f.Kind != op.RowError && r.current.fault == nil:
		r.current.fault = &f
	}
}

func (r *replay) find(f op.Fault) {
	if !slices.ContainsFunc(r.findings, func(known Finding) bool { return known.Cause == f.Cause }) {
		r.findings = append(r.findings, Finding{Cause: f.Cause, Message: f.Message, Subject: r.Name, Problem: true})
	}
}

// result credits a row of the query to the records that it is made of.
func (r *replay) result(e *op.Event) {
	var text string
	for _, record := range r.origin {
		if record.rowCount++; record.picked && len(record.rows) < keptRows {
			if text == "" {
				text = r.rowText(e)
			}
			record.rows = append(record.rows, text)
		}
	}
}

func (r *replay) rowText(e *op.Event) string {
	text := []byte{'{'}
	for i, column := range r.Columns {
		if e.Change != op.Delete || !e.Row[i].IsNull() {
			text = append(jsonrow.AppendValue(append(jsonrow.AppendString(text, column.Name), ':'), column.Type, e.Row[i]), ',')
		}
	}
	if e.Change == op.Delete {
		text = append(text, `"tombstone":true,`...)
	}
	text[len(text)-1] = '}'
	return string(text)
}
