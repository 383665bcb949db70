package joiner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/joiner/internal/why"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// Checkup says what Doctor examines: topics that are to be joined, or scripts that are to be run, or both.
type Checkup struct {
	Topics  []string `json:"topics,omitempty"`
	Scripts []Script `json:"scripts,omitempty"`
	// Variables are for the scripts' ${name}.
	Variables map[string]string `json:"variables,omitempty"`
	// Recent and Search bound the sample, as in a Question.
	Recent int `json:"recent,omitempty"`
	Search int `json:"search,omitempty"`
}

// maxComparedTopics bounds Checkup.Topics, each pair of which is compared.
const maxComparedTopics = 20

// Doctor says what ksqlDB would make of topics and scripts, from a sample of their records.
// It only reads, in Kafka and in the registry. Scripts begin with an empty catalogue. Errors are *Error.
func (e *Engine) Doctor(ctx context.Context, checkup Checkup) ([]Diagnosis, error) {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	question := Question{Recent: checkup.Recent, Search: checkup.Search}
	trial := e.NewSession().newTrial()
	trial.scratch, trial.topics.readOnly = newState(nil), true
	x := &examination{request: trial, doctor: why.NewDoctor(e.runtime, trial.codecs, question), described: map[string]bool{}}
	err := task.Guard(func() error {
		switch err := question.Check(); {
		case err != nil:
			return refuse("%v", err)
		case len(checkup.Topics) > maxComparedTopics:
			return refuse("%d topics are too many to compare", len(checkup.Topics)).Hint("name %d at most: those that are joined with each other", maxComparedTopics)
		}
		for name, value := range checkup.Variables {
			if err := trial.Settings.define(name, value); err != nil {
				return err
			}
		}
		if err := x.compare(ctx, checkup.Topics); err != nil {
			return err
		}
		return x.examine(ctx, checkup.Scripts)
	})
	return x.doctor.Findings, exported(err)
}

// examination is a trial whose queries a doctor runs over a sample.
type examination struct {
	*request
	doctor    *why.Doctor
	described map[string]bool // by topic
	read      []string        // the sources that queries read
}

func (x *examination) note(cause, subject string, problem bool, message string) {
	x.doctor.Findings = append(x.doctor.Findings, Diagnosis{Cause: cause, Subject: subject, Problem: problem, Message: message})
}

func doctorTopic(topic *catalog.Topic) why.Topic {
	return why.Topic{Name: topic.Name, Compacted: strings.Contains(topic.CleanupPolicy, "compact")}
}

func (x *examination) compare(ctx context.Context, names []string) error {
	var topics []why.Topic
	for _, name := range names {
		switch topic, err := x.topics.withRetention(ctx, name); {
		case err != nil:
			return err
		case topic == nil:
			x.note("no-such-topic", name, true, fmt.Sprintf("there is no topic %s; brooklet topics lists them", name))
		case !x.described[name]:
			x.described[name], topics = true, append(topics, doctorTopic(topic))
		}
	}
	return x.doctor.Compare(ctx, topics)
}

// examine goes through scripts until a statement is refused. It then reads the sources that no query has.
func (x *examination) examine(ctx context.Context, scripts []Script) error {
	for i, part := range slices.Concat(lists.Map(scripts, Script.Split)...) {
		err := part.failure(i, x.statement(ctx, part))
		if failure, ok := errors.AsType[*Error](err); ok && failure.Class != Unavailable && failure.Class != Internal {
			x.note("refused", part.Name, true, failure.Error())
			break
		}
		if err != nil {
			return err
		}
	}
	for _, source := range x.state().catalog.Sources() {
		if !source.Derived() && !slices.Contains(x.read, source.Name) {
			job, err := x.readingJob(ctx, source)
			if err == nil {
				err = x.doctor.Examine(ctx, job)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// statement skips what neither defines nor queries, such as INSERT VALUES and the statements for connectors.
func (x *examination) statement(ctx context.Context, part Script) error {
	statement, err := x.parse(part)
	if err != nil {
		return err
	}
	switch st := statement.(type) {
	case *syntax.Set, *syntax.Unset, *syntax.Define, *syntax.Undefine:
		_, err := x.apply(st)
		return err
	case *syntax.RunScript:
		return refuse("the doctor reads no files that a script names").Hint("give %s with a -f of its own, in place of this statement", st.File)
	case *syntax.Query:
		_, d, err := x.planSelect(ctx, x.sql(part), st)
		if err != nil || d.plan == nil {
			return err
		}
		return x.query(ctx, d, fmt.Sprintf("the SELECT on line %d", part.Line()))
	}
	planned := x.planning(x.sql(part), statement)
	if planned == nil {
		return nil
	}
	var c *change
	_, err = x.change(ctx, x.sql(part), func(ctx context.Context) (_ *change, err error) {
		c, err = planned(ctx)
		return c, err
	})
	if err == nil && c.put != nil {
		err = x.source(ctx, c)
	}
	if err != nil || c.start == nil || c.start.materializes() {
		return err
	}
	return x.query(ctx, c.start, c.start.sink.Name)
}

func (x *examination) source(ctx context.Context, c *change) error {
	topic := &c.put.Topic
	described := x.described[topic.Name]
	x.described[topic.Name] = true
	switch {
	case c.put.Derived():
		x.doctor.Imagine(topic.Name, topic.Partitions)
	case c.createTopic:
		x.doctor.Imagine(topic.Name, topic.Partitions)
		x.note("topic", topic.Name, false, "it does not exist yet, so there is nothing to examine; the script would create it")
	case !described:
		return x.doctor.Describe(ctx, doctorTopic(topic), c.put.Timestamp == "")
	}
	return nil
}

func (x *examination) query(ctx context.Context, d *definition, name string) error {
	job := x.engine.newJob(newState(nil), d)
	job.Name, x.read = name, append(x.read, d.inputs...)
	return x.doctor.Examine(ctx, job)
}
