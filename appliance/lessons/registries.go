package lessons

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/replica"
	"github.com/brooklet-dev/brooklet/registry/rest"
	"github.com/brooklet-dev/brooklet/storage/watch"
)

const (
	registryPort  = "8081"
	maxRegistries = 4
	ineligible    = "--leader-eligibility=false"
)

// registries are a lab's own registry, on localhost, and any that the learner has started on
// its broker. Those have host names of their own, since their URLs decide the election.
type registries struct {
	lab *appliance.Appliance
	// transport reaches them by those names, and nothing else.
	transport *http.Transport
	logged    watch.Bell // rings when any of them has logged

	mu      sync.Mutex
	running map[string]*instance // by host
}

// instance is one started registry.
type instance struct {
	eligible bool
	addr     string
	stop     func()
	lastLog  string
}

func newRegistries(lab *appliance.Appliance) *registries {
	r := &registries{lab: lab, logged: watch.NewBell(), running: map[string]*instance{}}
	r.transport = &http.Transport{DialContext: r.dial, DisableKeepAlives: true}
	return r
}

func (r *registries) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _ := strings.CutSuffix(address, ":"+registryPort)
	target := strings.TrimPrefix(r.lab.RegistryURL(), "http://")
	if started, ok := r.snapshot()[host]; ok {
		target = started.addr
	} else if host != "localhost" && host != "127.0.0.1" {
		return nil, fmt.Errorf("nothing in the lab listens at %s", address)
	}
	return new(net.Dialer).DialContext(ctx, network, target)
}

func (r *registries) snapshot() map[string]instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := map[string]instance{}
	for host, in := range r.running {
		all[host] = *in
	}
	return all
}

// run obeys lab registry, and then prints what each instance has logged last, once they agree.
func (r *registries) run(ctx context.Context, args []string, out io.Writer) (err error) {
	switch {
	case args[0] == "start" && (len(args) == 2 || len(args) == 3 && args[2] == ineligible):
		err = r.start(args[1], len(args) == 2)
	case args[0] == "stop" && len(args) == 2:
		err = r.stop(args[1])
	case args[0] != "log" || len(args) > 1:
		err = errors.New("write lab registry start HOST [" + ineligible + "], lab registry stop HOST, or lab registry log")
	}
	if err != nil {
		return err
	}
	now := r.snapshot()
	for ; !agree(now); now = r.snapshot() {
		select {
		case <-r.logged:
		case <-ctx.Done():
			return fmt.Errorf("the election has not ended: %w", ctx.Err())
		}
	}
	for _, host := range slices.Sorted(maps.Keys(now)) {
		fmt.Fprintf(out, "%s: %s", host, now[host].lastLog)
	}
	return nil
}

// agree reports whether all name one leader that is running, or name none where none is eligible.
func agree(instances map[string]instance) bool {
	named, anyEligible := map[string]bool{}, false
	for _, in := range instances {
		_, url, _ := strings.Cut(in.lastLog, "leader=http://")
		host, _, _ := strings.Cut(url, ":")
		named[host], anyEligible = true, anyEligible || in.eligible
	}
	for host := range named {
		if len(named) > 1 || instances[host].eligible != anyEligible || host != "" && !anyEligible {
			return false
		}
	}
	return true
}

func (r *registries) start(host string, eligible bool) error {
	switch now := r.snapshot(); {
	case !regexp.MustCompile(`^registry-[a-z0-9]{1,20}$`).MatchString(host):
		return fmt.Errorf("%q is no host of the lab: write a name such as registry-a", host)
	case now[host].stop != nil:
		return fmt.Errorf("%s is running already: stop it first", host)
	case len(now) == maxRegistries:
		return fmt.Errorf("the lab has room for %d registries: stop one first", maxRegistries)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	in := &instance{eligible: eligible, addr: listener.Addr().String()}
	member, err := replica.Open(replica.Config{
		Settings: replica.Settings{Ineligible: !eligible}, Registry: registry.Options{Languages: []format.Language{avro.Language{}}},
		ClientOptions: r.lab.ClientOptions(), Transport: r.transport, Logger: r.logger(in),
	})
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	if member.Guest() {
		member.Close()
		return errors.Join(errors.New("the registry on localhost has taken the topic _schemas: start again in a new lab"), listener.Close())
	}
	server := &http.Server{Handler: rest.NewHandler(member.Registry(), rest.Info{Group: member.Group(), Peers: member})}
	go server.Serve(listener) // until Close
	in.stop = func() {
		server.Close()
		member.Close()
	}
	r.mu.Lock()
	r.running[host] = in
	r.mu.Unlock()
	return member.Join("http://" + net.JoinHostPort(host, registryPort))
}

func (r *registries) stop(host string) error {
	r.mu.Lock()
	in := r.running[host]
	delete(r.running, host)
	r.mu.Unlock()
	if in == nil {
		return fmt.Errorf("%s is not running: lab registry log lists those that are", host)
	}
	in.stop()
	return nil
}

func (r *registries) close() {
	for host := range r.snapshot() {
		_ = r.stop(host) // it is running
	}
}

// logger keeps an instance's latest word on the election.
func (r *registries) logger(in *instance) *slog.Logger {
	keep := writerFunc(func(line string) {
		if !strings.Contains(line, "leader=") && !strings.Contains(line, "eligible") {
			return
		}
		r.mu.Lock()
		in.lastLog = line
		r.mu.Unlock()
		r.logged.Ring()
	})
	return slog.New(slog.NewTextHandler(keep, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key != slog.MessageKey && attr.Key != "leader" {
			return slog.Attr{}
		}
		return attr
	}}))
}

type writerFunc func(string)

func (w writerFunc) Write(data []byte) (int, error) {
	w(string(data))
	return len(data), nil
}
