// Package registry keeps schemas as Confluent's Schema Registry does: subjects, versions,
// ids, references, contexts, config and modes. Package rest serves it over HTTP.
//
// Every change is a record in the format of Confluent's _schemas topic. It is appended
// to a log, synced if the log is on disk, and only then applied to the state in memory
// by one function, which also replays the log on opening. So what a caller has seen
// survives a crash, and an id is never handed out twice.
package registry

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage"
)

// Limits on what one registration may bring. Each language limits the depth of a schema.
const (
	MaxRecordBytes    = 1_000_000 // a version with its metadata, as JSON: it must fit a Kafka record
	MaxSubjectBytes   = 4096
	MaxReferenceDepth = 100
	MaxReferences     = 1000 // direct or not
)

// Options configure a Registry.
type Options struct {
	// Languages are the schema types that can be registered.
	Languages []format.Language
	// DB holds the log. The caller closes it. With nil, the registry lives in memory.
	DB *bbolt.DB
	// Shared, if set, holds the log in place of DB, and the registry is as current as its last CatchUp.
	Shared SharedLog
	// Defaults applies where no config is set. Its level defaults to Backward.
	Defaults Config
	// FixedModes refuses every change of mode, as mode.mutability=false does.
	FixedModes bool
}

// Registry is safe for concurrent use. Its refusals are of type *Error.
type Registry struct {
	options Options
	log     changeLog
	parsed  parsedCache

	// writing is held from a change's first check to its end. Its holder may read the
	// state without mu, so slow checks and syncs hold up no reader.
	writing sync.Mutex
	mu      sync.RWMutex // guards state and changed
	state
	changed chan struct{} // closed at the next change; nil if nobody waits
}

// Open returns a registry with all that opts.DB holds. It starts no goroutine.
func Open(opts Options) (*Registry, error) {
	opts.Defaults.Level = cmp.Or(opts.Defaults.Level, Backward)
	if err := opts.Defaults.check(); err != nil {
		return nil, err
	}
	r := &Registry{options: opts, state: newState(), log: &memoryLog{}}
	if opts.DB == nil || opts.Shared != nil {
		return r, nil
	}
	r.log = boltLog{opts.DB}
	for {
		records, err := r.log.read(r.applied)
		if err != nil {
			return nil, err
		}
		if err := r.replay(records); err != nil {
			return nil, storage.Damaged(opts.DB.Path(), err)
		}
		if len(records) == 0 {
			return r, nil
		}
	}
}

func (r *Registry) replay(records []Record) error {
	for _, record := range records {
		c, err := decodeChange(record)
		if err != nil {
			return fmt.Errorf("record %d: %w", r.applied, err)
		}
		r.apply(c, record.Timestamp)
	}
	return nil
}

// commit stores all of the changes or none, and then applies them. The caller holds writing.
func (r *Registry) commit(changes ...change) error {
	now := time.Now().UnixMilli()
	records := make([]Record, len(changes))
	for i, c := range changes {
		records[i] = c.encode(now)
		if size := len(records[i].Key) + len(records[i].Value); size > MaxRecordBytes {
			return errorf(TooLarge, "This takes %d bytes to store, and the limit is %d. Move parts of it into schemas of their own, and use references.",
				size, MaxRecordBytes)
		}
	}
	if r.options.Shared != nil {
		return r.commitShared(changes, records)
	}
	if err := r.log.append(records); err != nil {
		return errorf(StoreFailed, "The change was not stored: %v", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range changes {
		r.apply(c, now)
	}
	r.announce()
	return nil
}

// announce wakes those who wait for a change. The caller holds mu.
func (r *Registry) announce() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// Types lists the schema types that can be registered.
func (r *Registry) Types() []string {
	names := make([]string, len(r.options.Languages))
	for i, language := range r.options.Languages {
		names[i] = language.Name()
	}
	slices.Sort(names)
	return names
}
