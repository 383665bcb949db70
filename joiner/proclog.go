package joiner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

const (
	// keptFaults is how many faults, and how many findings, Faults remembers.
	keptFaults = 1000
	// queuedEntries is how many entries may wait for the log's topic. Past that they are only counted.
	queuedEntries = 50_000
	// loggedBytes is the most of a message, or of a record, that an entry holds.
	loggedBytes = 4 << 10
	// logRetention is how long the log's topic keeps entries.
	logRetention = 7 * 24 * time.Hour
)

// Fault tells of a record that a query could not use, of an expression that failed and gave
// null, or of a finding: a right answer where ksqlDB would lose or garble data.
type Fault struct {
	Query   string
	Time    time.Time
	Finding bool
	Cause   string // a stable name, such as "undecodable"
	Message string
	// The input record that led to it. Topic is empty if there is none.
	Topic     string
	Partition int32
	Offset    int64
}

func (f Fault) String() string { return fmt.Sprintf("query %s: %s", f.Query, f.located()) }

func (f Fault) located() string {
	if f.Topic == "" {
		return fmt.Sprintf("%s: %s", f.Cause, f.Message)
	}
	return fmt.Sprintf("%s[%d]@%d: %s: %s", f.Topic, f.Partition, f.Offset, f.Cause, f.Message)
}

// Faults returns the latest thousand findings and the latest thousand other faults, oldest first.
func (e *Engine) Faults() []Fault {
	e.log.mu.Lock()
	defer e.log.mu.Unlock()
	all := slices.Concat(latest(e.log.faults), latest(e.log.findings))
	slices.SortStableFunc(all, func(a, b Fault) int { return a.Time.Compare(b.Time) })
	return all
}

func latest(faults []Fault) []Fault { return faults[max(len(faults)-keptFaults, 0):] }

// processingLog writes faults to a topic. It costs nothing until the first one, and never
// holds up the query that reports: a goroutine that lives while there is work does the writing.
type processingLog struct {
	engine       *Engine
	topic        string
	includesRows bool
	written      atomic.Int64 // batches
	hasTopic     bool         // belongs to the writing goroutine

	mu               sync.Mutex
	faults, findings []Fault
	queue            []logEntry
	overflow         int
	idle             chan struct{} // closed when the writer ends; nil if none runs
}

func newProcessingLog(e *Engine) *processingLog {
	return &processingLog{
		engine: e, topic: cmp.Or(e.defaults[logTopicName], e.config.ServiceID+"ksql_processing_log"),
		includesRows: e.defaults[logRowsIncluded] == "true",
	}
}

// report takes a query's fault.
func (l *processingLog) report(d *definition, f op.Fault) {
	fault := Fault{d.id, time.Now(), f.Kind == op.Finding, f.Cause, clip(f.Message), f.Topic, f.Partition, f.Offset}
	entry := logEntry{Fault: fault, query: d, kind: processingEntry}
	if f.Kind == op.Undecodable {
		entry.kind, entry.inKey = deserializationEntry, f.InKey
		if l.includesRows {
			entry.data = slices.Clone(f.Data[:min(len(f.Data), loggedBytes)])
		}
	}
	l.add(entry)
}

// reportFailure takes the error that ended a query.
func (l *processingLog) reportFailure(d *definition, err error) {
	l.add(logEntry{Fault: Fault{Query: d.id, Time: time.Now(), Cause: "query-failed", Message: clip(err.Error())}, query: d, kind: failureEntry})
}

func clip(message string) string {
	if len(message) <= loggedBytes {
		return message
	}
	return message[:loggedBytes] + "…"
}

func (l *processingLog) add(entry logEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := &l.faults
	if entry.Finding {
		kept = &l.findings
	}
	if *kept = append(*kept, entry.Fault); len(*kept) == 2*keptFaults {
		*kept = (*kept)[:copy(*kept, latest(*kept))]
	}
	if len(l.queue) == queuedEntries {
		l.overflow++
		return
	}
	l.queue = append(l.queue, entry)
	if l.idle == nil && l.engine.spawn(l.drain) == nil {
		l.idle = make(chan struct{})
	}
}

// take returns the waiting entries. If there are none, the writer must end.
func (l *processingLog) take() []logEntry {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := l.queue
	if l.overflow > 0 {
		message := fmt.Sprintf("%d entries came too fast to be written; DESCRIBE … EXTENDED counts them", l.overflow)
		entries = append(entries, logEntry{Fault: Fault{Query: "log", Time: time.Now(), Cause: "log-overflow", Message: message}, kind: processingEntry})
	}
	l.queue, l.overflow = nil, 0
	if len(entries) == 0 {
		close(l.idle)
		l.idle = nil
	}
	return entries
}

func (l *processingLog) drain() {
	for entries := l.take(); len(entries) > 0; entries = l.take() {
		if err := task.Guard(func() error { return l.write(entries) }); err != nil && l.engine.ctx.Err() == nil {
			l.hasTopic = false
			l.engine.config.Logger.Error("could not write to the processing log", "entries", len(entries), "error", err)
		}
	}
}

func (l *processingLog) write(entries []logEntry) error {
	// The faults of a query that reads the log stay out of it, or one could lead to the next for ever.
	fed := l.engine.state.Load().downstream(l.topic)
	readsLog := map[*definition]bool{nil: false}
	var records []*kgo.Record
	for _, entry := range entries {
		if _, known := readsLog[entry.query]; !known {
			readsLog[entry.query] = slices.ContainsFunc(entry.query.sourceTopics(), func(topic string) bool { return slices.Contains(fed, topic) })
		}
		if !readsLog[entry.query] {
			value, _ := json.Marshal(entry.layout()) // only strings and numbers
			records = append(records, &kgo.Record{Value: value, Timestamp: entry.Time})
		}
	}
	if len(records) == 0 {
		return nil
	}
	if !l.hasTopic {
		ctx, cancel := context.WithTimeout(l.engine.ctx, statementTimeout)
		defer cancel()
		if _, err := l.engine.newTopics().find(ctx, l.topic); err != nil {
			return err
		}
		l.hasTopic = true
	}
	defer l.written.Add(1)
	return l.engine.Produce(l.engine.ctx, l.topic, 0, records...)
}

func (l *processingLog) createTopic(ctx context.Context) error {
	topic := catalog.Topic{Name: l.topic, Partitions: 1, CleanupPolicy: "delete", RetentionMs: logRetention.Milliseconds()}
	if err := l.engine.newTopics().create(ctx, topic); !errors.Is(err, kerr.TopicAlreadyExists) {
		return err
	}
	return nil
}

// flush waits until the entries so far are written.
func (l *processingLog) flush(ctx context.Context) error {
	l.mu.Lock()
	idle := l.idle
	l.mu.Unlock()
	if idle == nil {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the processing log is still being written: %w", ctx.Err())
	}
}

// finish gives the last entries a moment to reach a topic that outlives the engine.
func (l *processingLog) finish() {
	if l.engine.config.Embedded && l.engine.config.Dir == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = l.flush(ctx) // stopping matters more
}

// feeds reports whether a topic is the log's, or is filled from it.
func (l *processingLog) feeds(topic string) bool {
	return slices.Contains(l.engine.state.Load().downstream(l.topic), topic)
}

func (l *processingLog) hasReaders() bool { return len(l.engine.state.Load().downstream(l.topic)) > 1 }
