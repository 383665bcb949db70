// Package joiner runs ksqlDB's SQL over Kafka.
//
// An Engine holds the catalogue and the running queries. Statements reach it through a
// Session, which holds one client's properties and variables. The engine knows Kafka only
// as client options and the registry only as serde.Schemas, so it is the same on the
// embedded broker and on a real cluster. No input makes it panic.
package joiner

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/connect"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/joiner/udf"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage"
)

// DefaultServiceID names an engine whose Config gives no name.
const DefaultServiceID = "brooklet_"

// Config describes an engine. Only ClientOptions is required.
type Config struct {
	// ClientOptions connect a kgo client to the cluster.
	ClientOptions []kgo.Opt
	// Schemas is the registry. Without one, the formats that need it are refused.
	Schemas serde.Schemas
	// Languages are the schema languages that formats may use.
	Languages []format.Language
	// ConnectURL is the Kafka Connect worker that runs connector statements.
	ConnectURL string
	// ServiceID is part of the names of the engine's own topics.
	ServiceID string
	// Embedded says that the broker is this process's own. A new topic is then usable at
	// once, and a pull query first waits for the queries that feed it.
	Embedded bool
	// OnePartition reads and writes partition 0 alone, whatever count a topic has, so that
	// output has one order. It is for conformance cases.
	OnePartition bool
	// DefaultPartitions, if set, stands in for PARTITIONS where a CREATE that lists its
	// columns names a missing topic. It is for SQL tests, which declare no topics.
	DefaultPartitions int
	// AdmitTopic, if set, may refuse the topic of a stream or table that is being declared.
	AdmitTopic func(ctx context.Context, topic string) error
	// Functions are added to the built-in ones.
	Functions []udf.Func
	// Properties are the settings that every session starts with.
	Properties map[string]string
	// Dir keeps the catalogue and the queries' state: see Restore. Without it, both end with the engine.
	Dir *storage.Dir
	// Shared keeps the catalogue and the queries' state in Kafka, so that all the engines of one
	// ServiceID share the work. Dir then only shortens restores. Instance is this one's name among them.
	Shared   bool
	Instance string
	// StateMemory is how many bytes of heap the queries' state may take before it moves to Dir. 0 means no limit.
	StateMemory int
	// SyncLog puts all that an embedded broker has acknowledged on the disk. It may be nil.
	SyncLog func() error
	// Revision stays the same, and is not 0, only for as long as the embedded broker's records do. It may be nil.
	Revision func() int64
	// Logger hears of queries that start, stop and fail. The default discards.
	Logger *slog.Logger
}

// Engine runs statements and queries. It is safe for concurrent use.
type Engine struct {
	config   Config
	defaults map[string]string // Config.Properties, checked
	mostOpen int               // of the clients' queries
	connect  *connect.Client   // nil if there is no worker
	codecs   *serde.Codecs
	funcs    *fn.Catalog
	runtime  *kafka.Runtime
	log      *processingLog
	// commandLog is nil if the catalogue is not stored, and file if there is no data directory.
	commandLog commandLog
	file       *catalogFile
	shared     *sharing // nil unless Config.Shared

	// ctx ends at Close, which then waits for background.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	closeOnce  sync.Once

	// changing is held by whoever plans against state in order to replace it.
	changing sync.Mutex
	state    atomic.Pointer[state]
	prepared preparedPulls

	mu         sync.Mutex // never held across a call to Kafka
	persistent map[string]*running
	transient  map[string]*Rows
	views      map[string]*view // by table name
	commands   map[string]Command
}

// New returns an engine with an empty catalogue. It does not contact the broker.
func New(config Config) (*Engine, error) {
	config.ServiceID = cmp.Or(config.ServiceID, DefaultServiceID)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	e := &Engine{
		config: config, codecs: serde.New(config.Schemas, config.Languages...),
		persistent: map[string]*running{}, transient: map[string]*Rows{},
		views: map[string]*view{}, commands: map[string]Command{},
	}
	var err error
	if config.ConnectURL != "" {
		if e.connect, err = connect.New(config.ConnectURL); err != nil {
			return nil, err
		}
	}
	if e.defaults, err = serverProperties(config); err != nil {
		return nil, err
	}
	e.mostOpen = countSetting(e.defaults, maxPushQueries)
	if e.funcs, err = udf.Catalog(config.Functions...); err != nil {
		return nil, err
	}
	if config.Dir != nil {
		if e.file, err = openCatalogFile(config.Dir); err != nil {
			return nil, err
		}
		e.commandLog = e.file
	}
	e.runtime, err = kafka.New(kafka.Config{
		Dir: config.Dir, StateMemory: config.StateMemory, SyncLog: config.SyncLog, Revision: config.Revision, Changelogs: config.Shared,
		ClientOptions: config.ClientOptions, Codecs: e.codecs, Logger: config.Logger,
		TopicPrefix: OwnPrefix(config.ServiceID), OnePartition: config.OnePartition, WinsTies: e.winsTies, Embedded: config.Embedded,
	})
	if err != nil {
		e.file.close()
		return nil, fmt.Errorf("set up the Kafka client: %w", err)
	}
	if config.Shared {
		e.shared = newSharing(e)
		e.commandLog = e.shared
	}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.log = newProcessingLog(e)
	e.state.Store(newState(e.log.stream()))
	return e, nil
}

// Close stops every query and waits for them. Topics and schemas stay.
func (e *Engine) Close() {
	e.log.finish()
	e.stop()
}

func (e *Engine) stop() {
	e.closeOnce.Do(func() {
		e.mu.Lock()
		e.cancel() // under mu, so that spawn starts nothing afterwards
		e.mu.Unlock()
		e.background.Wait()
		e.discardUnstored()
		e.runtime.Close()
		e.shared.leave()
		e.file.close()
	})
}

// spawn runs work in the background, unless the engine is closed. Work must end soon after e.ctx.
func (e *Engine) spawn(work func()) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return ErrClosed
	}
	e.background.Go(func() {
		if err := task.Guard(func() error { work(); return nil }); err != nil {
			e.config.Logger.Error("background work failed", "error", err)
		}
	})
	return nil
}

// Unsettled is Settle's error. It names the queries that are behind, and says why.
type Unsettled = kafka.Unsettled

// Settle returns once every persistent query has processed everything acknowledged so far,
// and the processing log holds what they had to say about it. It does not wait for a query
// that is paused or has failed, but names it in an *Unsettled if it has input left.
// Of shared queries, it waits for those that this instance runs.
func (e *Engine) Settle(ctx context.Context) error {
	if err := e.shared.awaitShare(ctx); err != nil {
		return err
	}
	for {
		written := e.log.written.Load()
		err := e.runtime.Settle(ctx)
		if err = cmp.Or(err, e.log.flush(ctx)); err != nil || e.log.written.Load() == written || !e.log.hasReaders() {
			return err
		}
	}
}

// Codecs returns the codecs that the engine reads and writes records with.
func (e *Engine) Codecs() *serde.Codecs { return e.codecs }

// ServiceID returns the engine's name.
func (e *Engine) ServiceID() string { return e.config.ServiceID }

// ClusterID asks the broker for its cluster's id, which also shows that it can be reached.
func (e *Engine) ClusterID(ctx context.Context) (string, error) {
	metadata, err := e.runtime.Admin().BrokerMetadata(uncached(ctx))
	return metadata.Cluster, err
}

// uncached makes kadm ask the broker for metadata, which it otherwise remembers for seconds.
func uncached(ctx context.Context) context.Context { return kadm.WithAuthorizedOps(ctx) }
