package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// commits makes a durable query's progress last. It always commits between two rounds, where
// nothing is in flight, so that state and input offsets are all there is to save.
//
// With only a file, a checkpoint there is the truth, and a journal covers the time since. With
// a changelog, that is the truth, and the file is a copy that shortens restores.
type commits struct {
	query     *Query
	path      string
	file      *bbolt.DB
	scratch   *bbolt.DB // in place of file, once a query that does not commit has spilled
	journal   *journal
	changelog *changelog

	unsaved               []state.Chunk // in the changelog, but not yet in the file
	unsavedSize           int
	uncommitted, unstored bool // rounds have run since the last transaction; since the last checkpoint
	committed, stored     time.Time
	timer                 *time.Timer

	skipping bool // see skipCopy
	copying  sync.WaitGroup
	copied   chan error // how the last write of the file ended, until that has been heard
}

const (
	transactionInterval = 100 * time.Millisecond
	checkpointInterval  = time.Second
	// changeLimit is the changed state at which a commit comes early, since it holds all of it in memory.
	changeLimit = 16 << 20
)

// progress is what a commit saves beside the state.
type progress struct {
	Cut         cut
	TopicIDs    map[string][16]byte
	Changelog   changelogMark `json:",omitzero"`
	LoggedBytes int           `json:",omitzero"`
}

// cut holds, by input and partition, the first offset that is not processed.
type cut [][]int64

func cutOf(lanes []*lane) cut {
	var c cut
	for _, l := range lanes {
		if l.input == len(c) {
			c = append(c, nil)
		}
		c[l.input] = append(c[l.input], l.next())
	}
	return c
}

func (c cut) at(l *lane) int64 {
	if l.input < len(c) && int(l.partition) < len(c[l.input]) {
		return c[l.input][l.partition]
	}
	return 0
}

const progressBucket, progressKey = "progress", "checkpoint"

func (c *commits) active() bool { return c.path != "" || c.changelog != nil }

func (c *commits) replaying() bool { return c.journal != nil && len(c.journal.replay) > 0 }

// restore loads the query's state, and returns where it was, or nil if it has never committed.
func (c *commits) restore(ctx context.Context) (cut, error) {
	q := c.query
	logged := q.runtime.config.Changelogs && q.config.Plan.Sink != nil
	saved, err := c.openFile()
	if logged && errors.Is(err, storage.ErrDamaged) {
		q.runtime.config.Logger.Warn("a query's file is damaged, so its state is restored from Kafka", "query", q.id)
		saved, err = nil, c.emptyFile()
	}
	if err != nil {
		return nil, err
	}
	if logged {
		if saved, err = c.restoreChangelog(ctx, saved); err != nil || saved == nil {
			return nil, err
		}
		if err := c.fits(ctx, saved.TopicIDs, saved.Cut); err != nil {
			return nil, fmt.Errorf("query %s cannot resume: %w; drop it and create it again", q.id, err)
		}
		return saved.Cut, nil
	}
	if c.journal, err = openJournal(ctx, q, c.file); err != nil || saved == nil {
		return nil, err
	}
	if err = c.fits(ctx, saved.TopicIDs, saved.Cut); !errors.Is(err, errMisfit) {
		return saved.Cut, err
	}
	q.runtime.config.Logger.Warn("a query starts again from the beginning, and will repeat its results", "query", q.id, "reason", err)
	if err = c.emptyFile(); err == nil {
		c.journal, err = openJournal(ctx, q, c.file)
	}
	q.config.Reset = ResetEarliest
	return nil, err
}

var errMisfit = errors.New("an input is not what the query had read")

// fits checks that the inputs still hold all that a cut has passed.
func (c *commits) fits(ctx context.Context, ids map[string][16]byte, reached cut) error {
	q := c.query
	ends, err := q.runtime.cluster.ends(ctx, q.topics)
	if err != nil {
		return err
	}
	known, err := q.runtime.cluster.describe(ctx, q.topics)
	if err != nil {
		return err
	}
	for input, source := range task.Inputs(q.config.Plan) {
		if known[source.Topic] == nil {
			return fmt.Errorf("%s reads topic %s: %w", source.Name, source.Topic, errTopicGone)
		}
		if known[source.Topic].id != ids[source.Topic] || input >= len(reached) {
			return fmt.Errorf("%w: topic %s has been deleted and made again", errMisfit, source.Topic)
		}
	}
	return q.shortInput(reached, ends)
}

// shortInput names a partition that ends before a cut, if there is one.
func (q *Query) shortInput(reached cut, ends offsets) error {
	for input, source := range task.Inputs(q.config.Plan) {
		for partition := 0; input < len(reached) && partition < len(reached[input]); partition++ {
			if end, offset := ends.at(source.Topic, int32(partition)), reached[input][partition]; end < offset {
				return fmt.Errorf("%w: %s[%d] ends at %d, before offset %d", errMisfit, source.Topic, partition, end, offset)
			}
		}
	}
	return nil
}

// openFile sets the query's state from its file, if the runtime keeps files.
func (c *commits) openFile() (saved *progress, err error) {
	q, dir := c.query, c.query.runtime.config.Dir
	if dir == nil {
		q.state = state.New()
		q.state.Track()
		return nil, nil
	}
	// Without NoFreelistSync, each checkpoint would write the whole list of free pages.
	if c.file, err = dir.OpenDB(queryFile(q.config.Storage), &bbolt.Options{NoFreelistSync: true, FreelistType: bbolt.FreelistMapType}); err != nil {
		return nil, err
	}
	c.path = c.file.Path()
	err = task.Guard(func() (err error) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // bbolt reads through a memory map
		if q.state, err = state.Open(c.file); err != nil {
			return err
		}
		return c.file.View(func(tx *bbolt.Tx) error {
			if bucket := tx.Bucket([]byte(progressBucket)); bucket != nil {
				return json.Unmarshal(bucket.Get([]byte(progressKey)), &saved)
			}
			return nil
		})
	})
	if _, ofDisk := errors.AsType[*fs.PathError](err); err != nil && !ofDisk {
		return nil, storage.Damaged(c.path, err)
	}
	return saved, storage.Explain(err)
}

func (c *commits) emptyFile() error {
	if c.file != nil {
		c.journal.close()
		if err := c.file.Close(); err != nil {
			return err
		}
	}
	if err := c.query.runtime.removeFiles(c.query.config.Storage); err != nil {
		return err
	}
	_, err := c.openFile()
	return err
}

func (c *commits) close() {
	if c.timer != nil {
		c.timer.Stop()
	}
	if c.changelog != nil {
		c.changelog.close()
	}
	c.journal.close()
	c.removeScratch()
	c.copying.Wait()
	if c.file != nil {
		_ = c.file.Close() // every commit has been synced
	}
}

// begin notes that a round is about to run, and returns its cut if the journal needs that.
func (c *commits) begin() cut {
	if c.file != nil && !c.unstored {
		c.scheduleCheckpoint()
	}
	c.uncommitted, c.unstored = c.changelog != nil, c.file != nil
	if c.journal == nil {
		return nil
	}
	return cutOf(c.query.reader.lanes)
}

func (c *commits) scheduleCheckpoint() {
	c.stored = time.Now()
	c.timer = time.AfterFunc(checkpointInterval, c.query.wake.Ring)
}

// commitStart saves a new query's start positions.
func (c *commits) commitStart(ctx context.Context) error {
	if c.changelog != nil {
		return c.changelog.commit(ctx, nil, c.progress())
	}
	if c.file != nil {
		return c.checkpointNow(c.progress(), math.MaxInt)
	}
	return nil
}

func (c *commits) commitIfDue(ctx context.Context, idle bool) error {
	q := c.query
	if c.replaying() {
		return nil // a checkpoint would clear the journal
	}
	memory, changed := q.state.Memory(), q.state.Changed()
	keep := q.runtime.share(q, memory)
	if keep < memory && !c.active() {
		return c.spill(keep)
	}
	caughtUp := idle && !slices.ContainsFunc(q.reader.lanes, func(l *lane) bool { return l.offset < l.seen && !q.Paused() })
	c.skipping = c.skipping && !caughtUp
	if keep < memory || c.unstored && (time.Since(c.stored) >= checkpointInterval || changed+c.unsavedSize > changeLimit) {
		if keep >= memory && c.isBackfilling(memory, changed) {
			return c.skipCopy(ctx)
		}
		return c.startCommit(ctx, keep)
	}
	if caughtUp || time.Since(c.committed) >= transactionInterval || changed > changeLimit {
		return c.transact(ctx)
	}
	return nil
}

// commit saves all there is.
func (c *commits) commit(ctx context.Context) error {
	if err := c.startCommit(ctx, math.MaxInt); err != nil {
		return err
	}
	if err := c.query.writer.drain(ctx); err != nil {
		return err
	}
	return c.awaitCopy(ctx)
}

// startCommit leaves at most keep bytes of state in memory.
func (c *commits) startCommit(ctx context.Context, keep int) error {
	q := c.query
	if err := c.transact(ctx); err != nil {
		return err
	}
	if c.file == nil || !c.unstored && keep == math.MaxInt {
		return nil
	}
	saved := c.progress()
	if c.changelog == nil {
		if err := q.writer.drain(ctx); err != nil {
			return err
		}
		return c.checkpointNow(saved, keep)
	}
	return c.startCopy(ctx, saved, keep)
}

// checkpointNow writes the file. The writer is idle meanwhile.
func (c *commits) checkpointNow(saved progress, keep int) error {
	if sync := c.query.runtime.config.SyncLog; sync != nil {
		// Otherwise a power cut could leave a checkpoint that is ahead of its inputs or its results.
		if err := sync(); err != nil {
			return err
		}
	}
	checkpoint, err := c.checkpoint(keep)
	if err != nil {
		return err
	}
	return c.save(checkpoint, saved)
}

func (c *commits) checkpoint(keep int) (checkpoint *state.Checkpoint, err error) {
	prepare := func(s *state.State) error {
		checkpoint, err = s.Checkpoint(append(c.unsaved, s.Changes()...), keep)
		return err
	}
	if q := c.query; q.graph == nil { // during a restore
		err = prepare(q.state)
	} else {
		err = q.graph.WithState(prepare)
	}
	c.unsaved, c.unsavedSize, c.unstored, c.skipping = nil, 0, false, false
	return checkpoint, storage.Explain(err)
}

func (c *commits) save(checkpoint *state.Checkpoint, saved progress) error {
	text, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return storage.Explain(checkpoint.Save(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(progressBucket))
		if err == nil && c.journal != nil {
			err = c.journal.clear(tx)
		}
		if err != nil {
			return err
		}
		return bucket.Put([]byte(progressKey), text)
	}))
}

func (c *commits) progress() progress {
	p := progress{Cut: cutOf(c.query.reader.lanes), TopicIDs: map[string][16]byte{}}
	if c.changelog != nil {
		p.LoggedBytes = c.changelog.size
	}
	for _, l := range c.query.reader.lanes {
		p.TopicIDs[l.topic] = l.id
	}
	return p
}
