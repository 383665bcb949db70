package joiner

import (
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
)

const (
	reportInterval  = time.Second
	reportRetention = 10 * time.Minute // only the newest are read
)

// report is what an instance tells the others, through the status topic.
type report struct {
	Applied int64
	Queries map[string]queryReport
}

// queryReport is the part of a Query that only its owner knows.
type queryReport struct {
	State          string
	Failure        string    `json:",omitempty"`
	FailedAt       time.Time `json:",omitzero"`
	Restoring      bool      `json:",omitempty"`
	Restored       int       `json:",omitempty"`
	InternalTopics []string  `json:",omitempty"`
	Counts         Counts
}

func (s *sharing) publishReports() {
	e := s.engine
	ticks := time.Tick(reportInterval)
	for {
		select {
		case <-ticks:
		case <-s.reported:
		case <-e.ctx.Done():
			return
		}
		if roster, _ := s.group.Roster(); len(roster) == 1 {
			continue
		}
		value, _ := json.Marshal(s.report())                                                                          // plain data
		s.listener.TryProduce(e.ctx, &kgo.Record{Topic: s.statusTopic, Key: []byte(s.group.ID()), Value: value}, nil) // if it fails, the next will do
	}
}

func (s *sharing) report() report {
	s.mu.Lock()
	r, jobs := report{s.applied, map[string]queryReport{}}, maps.Clone(s.jobs)
	s.mu.Unlock()
	for id, j := range jobs {
		r.Queries[id] = s.reportOn(j)
	}
	return r
}

func (s *sharing) reportOn(j *job) queryReport {
	q := s.engine.running(j.definition.id)
	if q == nil || errors.Is(q.Err(), kafka.ErrInterrupted) && time.Since(q.startedAt) > longestRetry {
		return queryReport{State: "RUNNING", Restoring: true, Restored: int(j.restored.Load())}
	}
	d := q.describe()
	r := queryReport{State: d.State, FailedAt: d.FailedAt, InternalTopics: d.InternalTopics, Counts: d.Counts}
	if d.Err != nil {
		r.Failure = d.Err.Error()
	}
	return r
}

func (s *sharing) receive(record *kgo.Record) {
	var r report
	if json.Unmarshal(record.Value, &r) == nil {
		s.mu.Update(func() { s.reports[string(record.Key)] = r })
	}
}

// describe adds to an assigned query where it runs, and how it is doing there.
func (s *sharing) describe(d *definition) Query {
	q := d.describe()
	if q.State = "UNRESPONSIVE"; s.group == nil {
		return q
	}
	_, err := s.group.Roster()
	s.mu.Lock()
	owner := s.owners[d.id]
	r, reported := s.reports[owner.ID].Queries[d.id]
	j := s.jobs[d.id]
	s.mu.Unlock()
	if q.Instance = owner.Name; owner.ID == s.group.ID() && j != nil {
		if local := s.engine.running(d.id); local != nil {
			q = local.describe()
			q.Instance = owner.Name
		}
		r, reported = s.reportOn(j), true
	}
	if err != nil {
		q.State, q.Err, q.FailedAt = "ERROR", err, time.Now()
	}
	if !reported {
		return q
	}
	q.State, q.FailedAt, q.Restoring, q.Restored, q.InternalTopics, q.Counts = r.State, r.FailedAt, r.Restoring, r.Restored, r.InternalTopics, r.Counts
	if q.Err = nil; r.Failure != "" {
		q.Err = errors.New(r.Failure)
	}
	return q
}
