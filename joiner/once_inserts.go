package joiner

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

// maxInsertRun keeps an insertRun far below the size of a Kafka record.
const maxInsertRun = 10_000

// insertRun describes the records that a file's next statements, all INSERT VALUES, are about to
// write. They leave nothing in the catalogue, so after a crash the topics tell how many have run.
type insertRun struct {
	// Ends is where their topics ended before the first of them.
	Ends         map[string][]int64
	Fingerprints []uint64
	// Digest is the file's after the last of them.
	Digest string
}

func fingerprint(topic string, record *kgo.Record) uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %s%s", topic, len(record.Key), record.Key, record.Value))
	return binary.BigEndian.Uint64(sum[:])
}

// announceInserts stores the insertRun that statements begin with, unless they are in the middle
// of one. progress is the file's before each of them, and after the last. The records are made
// here, once, since a value may be random.
func (r *request) announceInserts(ctx context.Context, statements []syntax.Statement, progress []fileProgress) error {
	if r.engine.commandLog == nil || r.announced[statements[0]].record != nil {
		return nil
	}
	ctx, cancel := r.bounded(ctx)
	defer cancel()
	r.announced = map[syntax.Statement]insertion{}
	run, topics := new(insertRun), map[string]bool{}
	for i, statement := range statements[:min(len(statements), maxInsertRun)] {
		st, isInsert := statement.(*syntax.InsertValues)
		if !isInsert {
			break
		}
		in, err := r.prepareInsert(ctx, st)
		if err != nil && i == 0 {
			return err
		} else if err != nil {
			break // it fails again when its turn comes
		}
		topic := in.inserter.target.Topic.Name
		r.announced[st], topics[topic] = in, true
		run.Fingerprints, run.Digest = append(run.Fingerprints, fingerprint(topic, in.record)), progress[i+1].Digest
	}
	if len(topics) == 0 {
		return nil
	}
	var err error
	if run.Ends, err = r.engine.runtime.HighWatermarks(ctx, slices.Collect(maps.Keys(topics))...); err != nil {
		return err
	}
	before := progress[0]
	before.Inserting = run
	return r.engine.markFile(&before)
}

// recoverInserts returns how many statements have run, given the count that the catalogue has.
func (e *Engine) recoverInserts(ctx context.Context, progress []fileProgress, done int) (int, error) {
	known := e.state.Load().files[progress[0].Path]
	run := known.Inserting
	if run == nil || known.Statements != done {
		return done, nil
	}
	found := map[uint64]int{}
	for _, sum := range run.Fingerprints {
		found[sum] = 0
	}
	existing, err := e.runtime.HighWatermarks(ctx, slices.Collect(maps.Keys(run.Ends))...)
	if err != nil {
		return 0, err
	}
	for topic, ends := range existing {
		before := run.Ends[topic]
		for p := 0; err == nil && p < min(len(before), len(ends)); p++ {
			err = e.runtime.ReadUncommitted(ctx, topic, int32(p), before[p], ends[p], func(record *kgo.Record) error {
				sum := fingerprint(topic, record)
				if _, wanted := found[sum]; wanted {
					found[sum]++
				}
				return nil
			})
		}
		if err != nil {
			return 0, fmt.Errorf("find out which INSERT statements of %s ran before it was interrupted: %w", known.Path, err)
		}
	}
	written := 0
	for ; written < len(run.Fingerprints) && found[run.Fingerprints[written]] > 0; written++ {
		found[run.Fingerprints[written]]--
	}
	if last := done + len(run.Fingerprints); written > 0 && (last >= len(progress) || progress[last].Digest != run.Digest) {
		return 0, fmt.Errorf("%s %w", known.Path, ErrChanged)
	}
	return done + written, nil
}
