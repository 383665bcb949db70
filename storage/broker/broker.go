// Package broker runs one Kafka broker inside the process.
//
// franz-go's kfake keeps the logs and coordinates groups and transactions. It is a test
// double: it trusts its input, and a panic in it ends the process. So no client talks to
// it. Each connection has a goroutine that checks a request, passes it on over a link,
// and mends the reply (see conn.serve). Topic settings, retention and authentication
// live here and not in kfake, and internal/disk repairs kfake's files before it loads them.
//
// With a directory, what was acknowledged survives kill -9; Sync makes it survive a power cut.
package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/semaphore"

	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/broker/internal/disk"
)

// Config describes a broker. The zero value is an in-memory broker on a free loopback port.
type Config struct {
	// Addr is the address to listen on. The default is 127.0.0.1:0.
	Addr string
	// Listener, if set, is used in place of a new one on Addr, and is closed with the broker. Its address is a *net.TCPAddr.
	Listener net.Listener
	// NoListener opens no port: only Dial and ClientOptions reach the broker.
	NoListener bool
	// AdvertisedAddr is the host and port that clients are told to use, behind a port mapping.
	// The default is Addr's host or, where that is every interface, the one that the client reached.
	AdvertisedAddr string
	// Dir keeps topics, offsets and transactions, in its folder "kafka". Nil keeps them in memory.
	Dir *storage.Dir
	// MemoryLimit is how many bytes of records a broker without Dir holds before it refuses more. The default is 4 GiB.
	MemoryLimit int64
	// User and Password, if set, are required of clients on the port, by SASL PLAIN or SCRAM.
	User, Password string
	// TLS, if set, is required of clients on the port.
	TLS *tls.Config
	// Validate judges each key or value, unless it is null, on a topic that sets
	// confluent.key.schema.validation or confluent.value.schema.validation. An error refuses
	// the record's batch. A schema id that travels in a header is put in front of data.
	// It is called from many goroutines, may block, and must not keep data.
	Validate func(topic string, isKey bool, data []byte) error
	// Hold, if set, is called before a topic is compacted, and release afterwards. If it reports
	// false, the compaction waits for the cleaner's next look. It may use the broker.
	Hold func(topic string) (release func(), ok bool)
	// Intercept, if set, sees each request that comes through the port.
	Intercept Interceptor
	// Logger receives refused input, repairs and failures. The default discards them.
	Logger *slog.Logger

	// limits lets tests lower the defaults.
	limits *limits
}

var (
	// ErrAddrInUse is in the chain of Start's error when another program has the port.
	ErrAddrInUse = errors.New("the port is taken")
	// ErrClosed is what Err, Sync and Dial return after Close.
	ErrClosed = errors.New("the broker is closed")
)

// Broker is a running broker. Its methods are safe for concurrent use.
type Broker struct {
	cfg      Config
	limits   limits
	log      *slog.Logger
	refusals throttledLog
	started  time.Time

	ctx   context.Context // ends with Close or a failure of the disk
	stop  context.CancelCauseFunc
	close func() error

	// running counts whatever may call kfake, whose methods hang once it is closed.
	running  sync.WaitGroup
	admitted sync.Mutex // orders running.Add before Close's Wait

	listener   net.Listener // nil with NoListener
	advertised endpoint
	account    *account // nil without credentials

	backend  *backend
	store    *disk.Store // nil in memory
	versions func() (map[int16]kmsg.ApiVersionsResponseApiKey, error)

	// gate is read-locked around whatever appends to a log, and locked to change topics or remove records.
	gate         gate
	topics       topicTable
	transactions transactions
	syncing      sync.Mutex
	syncsBegun   atomic.Int64
	lastSync     int64 // the number of the last that succeeded; guarded by syncing
	cleaning     sync.Mutex
	notingGroups sync.Mutex // keeps the journal's notes of groups in kfake's order

	// held is at least the bytes of records in memory: see reserveMemory.
	held         atomic.Int64
	frames       sync.Pool // of *[]byte
	requestBytes *semaphore.Weighted
	fetchBytes   *semaphore.Weighted
	codecs       *codecs
}

// Start returns a broker that already accepts clients.
func Start(cfg Config) (*Broker, error) {
	b := &Broker{
		cfg:          cfg,
		limits:       *cmp.Or(cfg.limits, defaultLimits(cfg.Dir != nil)),
		log:          cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),
		started:      time.Now(),
		requestBytes: semaphore.NewWeighted(requestBudget),
		fetchBytes:   semaphore.NewWeighted(fetchBudget),
		codecs:       newCodecs(),
	}
	b.refusals.log = b.log
	b.ctx, b.stop = context.WithCancelCause(context.Background())
	b.close = sync.OnceValue(b.shutDown)
	b.versions = sync.OnceValues(b.offeredVersions)
	if err := b.open(); err != nil {
		b.Close()
		return nil, err
	}
	b.running.Go(b.cleanRegularly)
	if b.listener != nil {
		b.running.Go(b.accept)
	}
	return b, nil
}

func (b *Broker) open() (err error) {
	if b.account, err = newAccount(b.cfg.User, b.cfg.Password); err != nil {
		return err
	}
	if err := b.listen(); err != nil {
		return err
	}
	if b.cfg.Dir != nil {
		path, err := b.cfg.Dir.Claim("kafka")
		if err != nil {
			return err
		}
		if b.store, err = disk.Open(path, b.log); err != nil {
			return storage.Explain(err)
		}
	}
	if b.backend, err = startBackend(b); err != nil {
		return err
	}
	b.transactions.staged = b.store.Transactions()
	if b.store == nil {
		return nil
	}
	for producerID, epoch := range b.store.Epochs() {
		b.transactions.granted.Store(producerID, epoch)
	}
	if err := b.loadTopics(); err != nil {
		return err
	}
	return cmp.Or(b.restoreGroups(), b.Err())
}

// Addr returns the host and port that the broker listens on, or "" with NoListener.
func (b *Broker) Addr() string {
	if b.listener == nil {
		return ""
	}
	return b.listener.Addr().String()
}

// Dial connects a client in this process, whatever the address. The connection uses no
// socket, so it needs neither credentials nor TLS.
func (b *Broker) Dial(_ context.Context, _, _ string) (net.Conn, error) {
	if err := b.enter(); err != nil {
		return nil, err
	}
	client, server := net.Pipe()
	go func() {
		defer b.running.Done()
		b.newConn(server, true).run()
	}()
	return client, nil
}

// ClientOptions returns options that connect a kgo client in this process through Dial,
// without the waits that suit a remote cluster.
func (b *Broker) ClientOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.SeedBrokers(b.inProcessEndpoint().String()),
		kgo.Dialer(b.Dial),
		kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(), // none; kgo writes to a list of codecs, so clients could not share one
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.HeartbeatInterval(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }),
		kgo.DisableClientMetrics(),
	}
}

// Done is closed when the broker stops: at Close, or when it cannot write to its directory.
func (b *Broker) Done() <-chan struct{} { return b.ctx.Done() }

// Err returns why the broker stopped, or nil while it runs.
func (b *Broker) Err() error { return context.Cause(b.ctx) }

// Close stops the broker and syncs its directory. It returns the failure that stopped it
// earlier, if there was one. Close clients first: a group member that finds no broker waits long.
func (b *Broker) Close() error { return b.close() }

func (b *Broker) shutDown() error {
	b.admitted.Lock()
	b.stop(ErrClosed)
	b.admitted.Unlock()
	if b.listener != nil {
		b.listener.Close()
	}
	b.running.Wait()

	var err error
	if b.backend != nil {
		err = b.sync()
		b.backend.Close()
	}
	err = storage.Explain(errors.Join(err, b.store.Close()))
	if failure := b.Err(); !errors.Is(failure, ErrClosed) {
		return failure
	}
	return err
}

// enter adds the caller to running, unless the broker has stopped.
func (b *Broker) enter() error {
	b.admitted.Lock()
	defer b.admitted.Unlock()
	if err := b.Err(); err != nil {
		return err
	}
	b.running.Add(1)
	return nil
}

// check stops the broker at an error of the disk. kfake would go on and acknowledge what it
// did not store; after a restart, the directory holds exactly what clients were told.
func (b *Broker) check(err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("the broker stopped, since it cannot write to its directory: %w", storage.Explain(err))
	if b.Err() == nil {
		b.log.Error(err.Error())
	}
	b.stop(err)
	return err
}
