package appliance

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// probeTimeout bounds the questions to Kafka behind /readyz and /metrics.
const probeTimeout = 2 * time.Second

// probe returns the check that a request asks for, or nil. Probes need no login, so their errors are fixed texts.
func (a *Appliance) probe(r *http.Request) func(context.Context) error {
	switch r.URL.Path {
	case "/healthz":
		return a.live
	case "/readyz":
		return a.ready
	}
	return nil
}

func answerProbe(w http.ResponseWriter, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// live fails only for what a restart mends.
func (a *Appliance) live(context.Context) error {
	switch {
	case a.broker != nil && a.broker.Err() != nil:
		return errors.New("the broker has stopped: see the log")
	case a.replica != nil && a.replica.Err() != nil:
		return errors.New("the registry has stopped reading its topic: see the log")
	}
	return nil
}

func (a *Appliance) ready(ctx context.Context) error {
	if !a.running.Load() {
		return errors.New("brooklet is starting or stopping")
	}
	if err := a.live(ctx); err != nil || a.pinger == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if a.pinger.Ping(ctx) != nil {
		return errors.New("no Kafka broker answers")
	}
	return nil
}

// openPinger makes the client by which ready asks a real cluster. It connects at the first question.
func (a *Appliance) openPinger() (err error) {
	if len(a.config.Brokers) == 0 {
		return nil
	}
	if a.pinger, err = kgo.NewClient(a.outside.kafka.Options()...); err != nil {
		return err
	}
	a.onClose(a.pinger.Close)
	return nil
}

// markRunning is the last step of a start, and so its closer is the first to run.
func (a *Appliance) markRunning() error {
	a.running.Store(true)
	a.onClose(func() { a.running.Store(false) })
	return nil
}
