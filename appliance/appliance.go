// Package appliance runs a Kafka broker, a Schema Registry and a ksqlDB engine inside one process.
//
// Start returns once every port accepts clients, and Close once everything has stopped.
// An appliance owns no signals and no global state, so a process may run many at once.
package appliance

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/VictoriaMetrics/metrics"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	ksqlrest "github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/mirror"
	"github.com/brooklet-dev/brooklet/registry/replica"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/broker"
)

// Appliance is a running set of parts. It is safe for concurrent use.
type Appliance struct {
	config        Config
	brokers       []string
	clientOptions []kgo.Opt
	outside       outside
	bound         map[Part]*net.TCPAddr // the HTTP ports

	dir      *storage.Dir // nil if nothing is kept
	broker   *broker.Broker
	registry *registry.Registry
	replica  *replica.Replica // set if the registry lives on a real cluster
	schemas  serde.Schemas
	engine   *joiner.Engine
	restored atomic.Bool // the engine has resumed its queries

	registryURL, ksqlURL, consoleURL string

	running  atomic.Bool // from the end of Start to the beginning of Close
	pinger   *kgo.Client // nil without a real cluster
	requests *metrics.Set

	closers []func() error // run last to first
	close   func() error
}

// Start runs the parts that config asks for. It fails, with the cause, unless a real cluster or registry answers.
// An address that cannot be used gives a *ListenError.
func Start(config Config) (*Appliance, error) {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.Languages = append([]format.Language{avro.Language{}}, config.Languages...)
	a := &Appliance{config: config, requests: metrics.NewSet(), bound: map[Part]*net.TCPAddr{}}
	a.close = sync.OnceValue(a.runClosers)
	for _, start := range []func() error{
		config.checkLogin, a.reachOutside, a.openData, a.checkRights, a.openPinger,
		a.openRegistry, a.startKafka, a.startMirror, a.serveRegistry, a.startEngine, a.serveConsole, a.markRunning,
	} {
		if err := start(); err != nil {
			return nil, errors.Join(err, a.Close())
		}
	}
	return a, nil
}

func (a *Appliance) startKafka() error {
	if len(a.config.Brokers) > 0 {
		a.brokers, a.clientOptions = a.config.Brokers, a.outside.kafka.Options()
		return nil
	}
	if isOff(a.config.KafkaAddr) {
		return nil
	}
	addr, err := a.config.bindAddr(Kafka, a.config.KafkaAddr)
	if err != nil {
		return err
	}
	config := broker.Config{
		Addr: addr, Listener: a.config.Listeners[Kafka], AdvertisedAddr: a.config.AdvertisedAddr, Dir: a.dir,
		User: a.config.User, Password: a.config.Password, TLS: a.config.TLS, Intercept: a.config.Intercept, Logger: a.config.Logger,
	}
	if a.registry != nil {
		config.Validate = a.registry.CheckRecord
	}
	if a.dir != nil && !isOff(a.config.KsqlAddr) {
		config.Hold = a.holdQueries
	}
	a.broker, err = broker.Start(config)
	if errors.Is(err, broker.ErrAddrInUse) {
		return &ListenError{Kafka, addr, ErrPortTaken}
	}
	if err != nil {
		return err
	}
	a.closers = append(a.closers, a.broker.Close)
	a.brokers, a.clientOptions = []string{a.broker.Addr()}, a.broker.ClientOptions()
	return nil
}

// startMirror copies the registry to _schemas. On a real cluster that topic is the replica's, or else left alone.
func (a *Appliance) startMirror() error {
	if a.registry == nil || a.broker == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { mirror.Run(ctx, a.registry, a.config.Logger, a.ClientOptions()...) })
	a.onClose(func() {
		cancel()
		running.Wait()
	})
	return nil
}

func (a *Appliance) startEngine() (err error) {
	if isOff(a.config.KsqlAddr) {
		return nil
	}
	if a.brokers == nil {
		return errors.New("the SQL engine needs Kafka, which is off: name a cluster's brokers, or turn the ksql address off too")
	}
	var syncLog func() error
	var revision func() int64
	if a.broker != nil {
		syncLog, revision = a.broker.Sync, a.broker.Revision
	}
	a.engine, err = joiner.New(joiner.Config{
		Shared: a.shared(), Instance: a.config.instanceName(),
		Dir: a.dir, StateMemory: cmp.Or(a.config.StateMemory, DefaultStateMemory), SyncLog: syncLog, Revision: revision, ConnectURL: a.config.ConnectURL,
		ClientOptions: a.ClientOptions(), Embedded: a.broker != nil, Schemas: a.schemas, Languages: a.config.Languages,
		ServiceID: a.config.ServiceID, Properties: a.config.Properties, Functions: a.config.Functions, AdmitTopic: a.config.AdmitTopic,
		DefaultPartitions: a.config.DefaultPartitions, OnePartition: a.config.OnePartition, Logger: a.config.Logger,
	})
	if err != nil {
		return err
	}
	if err := a.engine.Restore(context.Background()); err != nil {
		a.engine.Close()
		return err
	}
	a.restored.Store(true)
	a.ksqlURL, err = a.serve(Ksql, a.config.KsqlAddr, func() http.Handler {
		return ksqlrest.NewHandler(a.engine, ksqlrest.Config{Version: a.config.Version})
	})
	// The engine closes before its port, so that running queries end their replies with the reason.
	a.onClose(a.engine.Close)
	return err
}

// Brokers returns the addresses that Kafka clients start from, or nil if Kafka is off.
func (a *Appliance) Brokers() []string { return slices.Clone(a.brokers) }

// ClientOptions returns options that connect a franz-go client in this process to Kafka.
func (a *Appliance) ClientOptions() []kgo.Opt { return slices.Clone(a.clientOptions) }

// RegistryURL returns the URL of the registry in use, or "" if there is none.
func (a *Appliance) RegistryURL() string { return a.registryURL }

// KsqlURL returns the URL of ksqlDB's HTTP interface, or "" if it is off.
func (a *Appliance) KsqlURL() string { return a.ksqlURL }

// Engine returns the SQL engine, or nil if it is off.
func (a *Appliance) Engine() *joiner.Engine { return a.engine }

// Registry returns the embedded registry, or nil if it is off or a real one is used.
func (a *Appliance) Registry() *registry.Registry { return a.registry }

// Schemas returns a client of the registry in use, or nil if there is none.
func (a *Appliance) Schemas() serde.Schemas { return a.schemas }

// Broker returns the embedded broker, or nil if it is off or a real cluster is used.
func (a *Appliance) Broker() *broker.Broker { return a.broker }

// Close stops every part and frees its port. It may be called more than once.
func (a *Appliance) Close() error { return a.close() }

// onClose adds a closer that cannot fail.
func (a *Appliance) onClose(closer func()) {
	a.closers = append(a.closers, func() error { closer(); return nil })
}

func (a *Appliance) runClosers() (err error) {
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
