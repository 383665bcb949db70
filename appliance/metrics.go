package appliance

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/VictoriaMetrics/metrics"

	"github.com/brooklet-dev/brooklet/registry"
)

// serveMetrics answers in Prometheus's text format. Nothing but the requests is counted for
// its sake: the rest is read from the parts at each call.
func (a *Appliance) serveMetrics(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	s := sample{metrics.NewSet()}
	s.gauge("build_info", 1, "version", a.config.Version)
	s.flag("ready", a.ready(ctx) == nil)
	if a.running.Load() { // before then, the parts are still being set
		a.sampleRegistry(s)
		a.sampleQueries(ctx, s)
		if a.dir != nil {
			s.gauge("data_bytes", sizeOf(a.dir.Path()))
			s.gauge("state_disk_bytes", sizeOf(filepath.Join(a.dir.Path(), "queries")))
		}
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	s.WritePrometheus(w)
	a.requests.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
}

func (a *Appliance) sampleRegistry(s sample) {
	if a.registry == nil {
		return
	}
	s.gauge("registry_subjects", int64(len(a.registry.Subjects(registry.AllContexts, registry.Live))))
	s.counter("registry_changes_total", a.registry.Position())
	if a.replica != nil {
		leader, leading := a.replica.Leader()
		s.flag("registry_leader", leading)
		s.flag("registry_leader_known", leader != "")
	}
}

func (a *Appliance) sampleQueries(ctx context.Context, s sample) {
	if a.engine == nil {
		return
	}
	for _, q := range a.engine.Progress(ctx) {
		for name, value := range map[string]int64{
			"records_read": q.Read, "records_written": q.Written, "records_dropped": q.Dropped,
			"join_matches": q.Matched, "join_misses": q.Missed, "expression_errors": q.Failed,
		} {
			s.counter("query_"+name+"_total", value, "query", q.ID)
		}
		for _, state := range []string{"RUNNING", "PAUSED", "ERROR"} {
			s.flag("query_status", q.State == state, "query", q.ID, "status", state)
		}
		s.gauge("query_state_memory_bytes", int64(q.StateMemory), "query", q.ID)
		for topic, lag := range q.Lag {
			s.gauge("query_lag_records", lag, "query", q.ID, "topic", topic)
		}
	}
}

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // a file that has just gone counts as nothing
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// sample is one reading of the metrics. Labels are names and values in turn.
type sample struct{ *metrics.Set }

func (s sample) gauge(name string, value int64, labels ...string) {
	s.GetOrCreateGauge(series(name, labels...), nil).Set(float64(value))
}

func (s sample) counter(name string, value int64, labels ...string) {
	s.GetOrCreateCounter(series(name, labels...)).Set(uint64(value))
}

func (s sample) flag(name string, on bool, labels ...string) {
	var value int64
	if on {
		value = 1
	}
	s.gauge(name, value, labels...)
}

func series(name string, labels ...string) string {
	if len(labels) == 0 {
		return "brooklet_" + name
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, fmt.Sprintf(`%s="%s"`, labels[i], escape.Replace(labels[i+1])))
	}
	return "brooklet_" + name + "{" + strings.Join(pairs, ",") + "}"
}

// observed counts a port's replies by their status, and adds /metrics to it.
func (a *Appliance) observed(part Part, next http.Handler) http.Handler {
	var date dateHeader
	var byClass [6]*metrics.Counter
	for class := 2; class < len(byClass); class++ {
		byClass[class] = a.requests.GetOrCreateCounter(series("http_requests_total", "part", string(part), "status", strconv.Itoa(class)+"xx"))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/metrics" {
			a.serveMetrics(w, r)
			return
		}
		w.Header()["Date"] = date.now()
		reply := &statusWriter{w, http.StatusOK}
		next.ServeHTTP(reply, r)
		byClass[min(max(reply.status/100, 2), 5)].Inc()
	})
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController flush.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
