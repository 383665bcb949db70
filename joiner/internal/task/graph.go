// Package task runs a plan on bytes: it decodes records, pushes them through the operators
// of each stage and partition, and encodes the results. It never talks to Kafka.
//
// Work comes in rounds. A round is a run of records from each input partition, and gives
// the results that they would give if each ran through the whole plan, alone, in the Order
// of their timestamps. Yet tasks run in parallel, and rows cross partitions in bulk: every
// row carries the Order of the record that caused it, and each stage merges by that. So the
// same rounds always give the same output, and nothing is in flight between two rounds.
package task

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/batch"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// Config is what a Graph needs.
type Config struct {
	Plan   *plan.Query
	Codecs *serde.Codecs
	State  *state.State
	// Carry takes parcels through an internal topic, and returns them as they were read back.
	Carry func(ctx context.Context, topic Topic, parcels []Parcel) ([]Parcel, error)
	// OnFault is called from several goroutines.
	OnFault func(op.Fault)
	// SinkLimit, unless it is 0, fails the round that has a larger result, before any of its later results can be written.
	SinkLimit batch.Limit
	// OnePartition runs everything on partition 0.
	OnePartition bool
}

// Topic is an internal topic. Its name is unique within the query.
type Topic struct {
	Name       string
	Partitions int
}

// Parcel is what one writer has for one partition of an internal topic.
type Parcel struct {
	Writer, Partition int32
	Data              []byte
}

// Batch is a round's records from one partition of one input.
type Batch struct {
	Input     int // a position in Graph.Inputs
	Partition int32
	Records   []Record
}

// Graph is all the tasks of a query.
type Graph struct {
	Inputs []*plan.Source // as Inputs returns them

	ctx    context.Context
	config Config
	stages []*stage
	// A port is where rows enter a stage: first one for each input, then one for each stage's output.
	ports []*stage

	mu sync.Mutex // held while tasks run, so that a pull query sees whole rounds
}

type stage struct {
	plan.Stage
	tasks []*task
}

// New builds the tasks. Their work ends when ctx does.
func New(ctx context.Context, config Config) (*Graph, error) {
	g := &Graph{ctx: ctx, config: config, Inputs: Inputs(config.Plan)}
	for _, s := range config.Plan.Stages() {
		g.stages = append(g.stages, &stage{Stage: s})
	}
	g.ports = make([]*stage, len(g.Inputs)+len(g.stages)-1)
	for number, s := range g.stages {
		for partition := range g.partitions(s.Partitions) {
			t, err := newTask(g, s, int32(partition), config.State.Store(fmt.Sprintf("%d-%d", len(g.stages)-number, partition)))
			if err != nil {
				return nil, err
			}
			s.tasks = append(s.tasks, t)
		}
	}
	return g, nil
}

// Inputs lists a plan's sources in the order that breaks a tie in time: tables, then streams, each from the left.
func Inputs(p *plan.Query) []*plan.Source {
	inputs := p.Sources()
	slices.SortStableFunc(inputs, func(a, b *plan.Source) int { return cmp.Compare(tieRank(a), tieRank(b)) })
	return inputs
}

func tieRank(s *plan.Source) int {
	if s.Table {
		return 0
	}
	return 1
}

func (g *Graph) partitions(declared int) int {
	if g.config.OnePartition {
		return 1
	}
	return declared
}

// Topics returns the internal topics between the stages, and those that only misplaced keys would need.
func (g *Graph) Topics() (between, detours []Topic) {
	for number := range g.stages[:len(g.stages)-1] {
		between = append(between, g.topicAfter(number))
	}
	for input, source := range g.Inputs {
		if source.Detour && source.Partitions > 1 {
			detours = append(detours, g.detourTopic(input))
		}
	}
	return between, detours
}

func (g *Graph) detourTopic(input int) Topic {
	return Topic{fmt.Sprintf("%d-detour", input+1), len(g.ports[input].tasks)}
}

func (g *Graph) topicAfter(number int) Topic {
	return Topic{g.stages[number].Name, len(g.ports[len(g.Inputs)+number].tasks)}
}

// Run processes one round, and calls emit with its results, in order. A round that gives
// far more than it takes is emitted in parts.
func (g *Graph) Run(batches []Batch, emit func(*Output) error) error {
	size, err := g.feed(batches)
	for err == nil {
		frontier := g.frontier(g.stages)
		if frontier == last {
			break
		}
		for number := 0; number < len(g.stages) && err == nil; number++ {
			err = g.runStage(number, frontier, size)
		}
		if err == nil {
			err = emit(g.collect(g.frontier(g.stages)))
		}
	}
	return err
}

// feed hands each batch to its task, and misplaced records to theirs. It returns their number.
func (g *Graph) feed(batches []Batch) (size int, err error) {
	detours := make([][]Parcel, len(g.Inputs))
	for _, b := range batches {
		size += len(b.Records)
		tasks := g.ports[b.Input].tasks
		// A partition that was added after the query began shares an older one's task.
		t := tasks[int(b.Partition)%len(tasks)]
		t.add(&lane{port: b.Input, writer: b.Partition, records: b.Records, home: t.partition})
		detours[b.Input] = appendDetours(detours[b.Input], b, t.partition, len(tasks))
	}
	for input, parcels := range detours {
		if err := g.deliver(input, g.detourTopic(input), parcels); err != nil {
			return 0, err
		}
	}
	return size, nil
}

func (g *Graph) deliver(port int, topic Topic, parcels []Parcel) error {
	if len(parcels) == 0 {
		return nil
	}
	parcels, err := g.config.Carry(g.ctx, topic, parcels)
	for _, parcel := range parcels {
		g.ports[port].tasks[parcel.Partition].add(&lane{port: port, writer: parcel.Writer, frames: parcel.Data})
	}
	return err
}

// frontier returns the Order of the earliest work that these stages have left.
func (g *Graph) frontier(stages []*stage) Order {
	earliest := last
	for _, s := range stages {
		for _, t := range s.tasks {
			if head := t.head(); head.before(earliest) {
				earliest = head
			}
		}
	}
	return earliest
}

// parallelSize is the number of records at which a round is worth more than one goroutine.
const parallelSize = 256

// runStage runs a stage as far as the earlier ones have come. A task that stopped because
// it had too much output waits until all of that is out, which is when it holds the frontier.
func (g *Graph) runStage(number int, frontier Order, size int) error {
	limit := g.frontier(g.stages[:number])
	var ready []*task
	for _, t := range g.stages[number].tasks {
		if head := t.head(); head.before(limit) && (!t.full || !frontier.before(head)) {
			ready = append(ready, t)
		}
	}
	workers := 1
	if size >= parallelSize {
		workers = min(len(ready), runtime.GOMAXPROCS(0))
	}
	g.mu.Lock()
	err := runAll(ready, workers, limit)
	g.mu.Unlock()
	if err != nil {
		return err
	}
	return g.passOn(number, ready)
}

// passOn takes what some tasks of a stage have written to the next stage.
func (g *Graph) passOn(number int, tasks []*task) error {
	if number == len(g.stages)-1 {
		return nil
	}
	var parcels []Parcel
	for _, t := range tasks {
		parcels = t.exchange.take(parcels)
	}
	return g.deliver(len(g.Inputs)+number, g.topicAfter(number), parcels)
}

func runAll(tasks []*task, workers int, limit Order) error {
	var next atomic.Int64
	errs := make([]error, len(tasks))
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(tasks); i = int(next.Add(1)) - 1 {
			errs[i] = Guard(func() error { return tasks[i].run(limit) })
		}
	}
	var others sync.WaitGroup
	for range workers - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	return cmp.Or(errs...)
}

// Guard turns a panic into an error, since the process may be somebody's test.
func Guard(f func() error) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", panicked, debug.Stack())
		}
	}()
	return f()
}

// WithState calls use while no pull query reads the state. It is for the caller of Run, between rounds.
func (g *Graph) WithState(use func(*state.State) error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return use(g.config.State)
}

// Counts sums the counts of all tasks.
func (g *Graph) Counts() op.Counts {
	g.mu.Lock()
	defer g.mu.Unlock()
	var sum op.Counts
	for _, s := range g.stages {
		for _, t := range s.tasks {
			c := t.context.Counts
			sum = op.Counts{Matched: sum.Matched + c.Matched, Missed: sum.Missed + c.Missed, Dropped: sum.Dropped + c.Dropped, Failed: sum.Failed + c.Failed}
		}
	}
	return sum
}

// View yields a materialized table's rows for a key, or all of them if key is nil. A row is
// borrowed until yield returns. Each partition is copied first, so a slow caller holds up nothing.
func (g *Graph) View(key row.Row, yield func(row.Row) bool) error {
	r := make(row.Row, g.config.Plan.Root.Width())
	for _, t := range g.stages[len(g.stages)-1].tasks {
		g.mu.Lock()
		stored := t.view.AppendRows(nil, key)
		err := t.context.Store.Release()
		g.mu.Unlock()
		for len(stored) > 0 && err == nil {
			if stored, err = row.Decode(r, stored); err == nil && !yield(r) {
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
