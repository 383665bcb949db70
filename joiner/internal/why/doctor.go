package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/words"
)

// Doctor foresees what ksqlDB would make of topics and queries. It only reads: what the
// queries would write stays in its memory, where later queries find it.
type Doctor struct {
	Findings []Finding

	cluster  Topics
	codecs   *serde.Codecs
	question Question
	imagined map[string]*imaginedTopic
}

type imaginedTopic struct {
	partitions [][]*kgo.Record
	partial    bool // it is made from a part of its query's input
}

// doctorSearch is a doctor's default for Question.Search. It is low, since the cluster may be a busy one.
const doctorSearch = 500_000

const matchRate = "match-rate"

// NewDoctor returns a doctor that reads as much as a question's Recent and Search say.
func NewDoctor(cluster Topics, codecs *serde.Codecs, q Question) *Doctor {
	q = Question{Recent: cmp.Or(q.Recent, defaultRecent), Search: cmp.Or(q.Search, doctorSearch)}
	return &Doctor{cluster: cluster, codecs: codecs, question: q, imagined: map[string]*imaginedTopic{}}
}

// Imagine makes a topic an empty one, in place of the cluster's.
func (d *Doctor) Imagine(topic string, partitions int) {
	d.imagined[topic] = &imaginedTopic{partitions: make([][]*kgo.Record, partitions)}
}

// Bounds implements Topics.
func (d *Doctor) Bounds(ctx context.Context, topic string) (starts, ends []int64, err error) {
	if d.imagined[topic] == nil {
		return d.cluster.Bounds(ctx, topic)
	}
	for _, records := range d.imagined[topic].partitions {
		starts, ends = append(starts, 0), append(ends, int64(len(records)))
	}
	return starts, ends, nil
}

// ReadRange implements Topics.
func (d *Doctor) ReadRange(ctx context.Context, topic string, partition int32, from, to int64, each func(*kgo.Record) error) (err error) {
	if d.imagined[topic] == nil {
		return d.cluster.ReadRange(ctx, topic, partition, from, to, each)
	}
	for ; from < to && err == nil; from++ {
		err = each(d.imagined[topic].partitions[partition][from])
	}
	return err
}

// Describe tells the facts of a topic that a script declares. ownTimes says that its records' timestamps count.
func (d *Doctor) Describe(ctx context.Context, topic Topic, ownTimes bool) error {
	s, err := d.sample(ctx, topic)
	if err != nil {
		return err
	}
	if d.Findings = append(d.Findings, s.describe()); ownTimes {
		d.Findings = append(d.Findings, s.timeProblems(time.Now())...)
	}
	return nil
}

// Compare examines topics for which there are no declarations, and how they would join.
func (d *Doctor) Compare(ctx context.Context, topics []Topic) error {
	var samples []*sample
	var pairs []*pair
	for _, topic := range topics {
		s, err := d.sample(ctx, topic)
		if err != nil {
			return err
		}
		for _, earlier := range samples {
			p, err := d.newPair(ctx, earlier, s)
			if err != nil {
				return err
			}
			if p.related() || len(topics) == 2 {
				pairs = append(pairs, p)
			}
		}
		samples = append(samples, s)
	}
	for _, s := range samples {
		d.Findings = slices.Concat(d.Findings, []Finding{s.describe()}, s.problems(), s.timeProblems(time.Now()))
		joinedOnField := slices.ContainsFunc(pairs, func(p *pair) bool { return p.left == s && p.field != "" })
		if nulls := s.nullKeys(); len(nulls) > 0 && !joinedOnField {
			d.Findings = append(d.Findings, s.problem(NullKey, "%s of the keys are null, such as that of %s. A table skips those records, and a join on the key matches none; if the key is in the value, re-key the topic with PARTITION BY",
				share(len(nulls), len(s.records)), placeOf(nulls[0])))
		}
	}
	for _, p := range pairs {
		d.Findings = append(d.Findings, p.findings()...)
	}
	return nil
}

// Examine runs a query over the sample as ksqlDB would. If its sink is imagined, the results go there.
func (d *Doctor) Examine(ctx context.Context, job *Job) error {
	var sink *imaginedTopic
	if job.Plan.Sink != nil {
		sink = d.imagined[job.Plan.Sink.Topic]
	}
	job.Topics, job.Codecs, job.asKsqlDB, job.writes = d, d.codecs, true, sink != nil
	r, err := job.replay(ctx, d.question)
	if err != nil {
		return err
	}
	partial := slices.ContainsFunc(r.inputs, func(in *input) bool {
		return in.partial && (in.Table || in.windowed) || d.imagined[in.Topic] != nil && d.imagined[in.Topic].partial
	})
	if sink != nil {
		sink.partial = sink.partial || partial || slices.ContainsFunc(r.inputs, func(in *input) bool { return len(in.rest.open()) > 0 })
	}
	for _, record := range r.written {
		records := &sink.partitions[record.Partition]
		record.Offset = int64(len(*records))
		*records = append(*records, record)
	}
	for _, f := range findingsOf(r.report(d.question), partial) {
		// Two queries over one source find the same shapes.
		if !slices.Contains(d.Findings, f) {
			d.Findings = append(d.Findings, f)
		}
	}
	return nil
}

func findingsOf(report Report, partial bool) (findings []Finding) {
	first := report.Inputs[0]
	tried := first.Outcomes[Matched] + first.Outcomes[Missed] + first.Outcomes[Dropped]
	matched := first.Outcomes[Matched]
	for _, cause := range report.Causes {
		if cause.Cause == Filtered && cause.Input == first.Name {
			matched += cause.Count
		}
	}
	if len(report.Joins) > 0 {
		message := fmt.Sprintf("ksqlDB would match %s of the records of %s", share(matched, tried), first.Name)
		if partial {
			message += "; only a part of the inputs was read, so it may be more"
		}
		findings = append(findings, Finding{Cause: matchRate, Message: message, Subject: report.Query})
	}
	for _, cause := range report.Causes {
		example := cause.Examples[len(cause.Examples)-1]
		if cause.Cause != Filtered && !slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Cause == cause.Cause }) {
			findings = append(findings, Finding{
				Cause: cause.Cause, Subject: report.Query, Problem: isProblem(example, matched == 0 && !partial),
				Message: fmt.Sprintf("%s of %s, such as %s: %s", words.Count(cause.Count, "record"), cause.Input, example.Place, example.Message),
			})
		}
	}
	return append(findings, report.Findings...)
}

// isProblem reports whether a cause is a fault. Some misses are in the nature of a join, as long as something matches.
func isProblem(example Record, nothingMatches bool) bool {
	switch example.Cause {
	case WindowOpen, op.CauseNullValue:
		return false
	case NoSuchKey, KeyDeleted, OutsideWindow:
		return nothingMatches
	case NullKey:
		return nothingMatches || example.Outcome == Dropped
	}
	return true
}
