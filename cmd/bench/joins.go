package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/rest"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

//go:embed streams/Peer.java
var peerSource []byte

// measurement is one contender's run of one workload.
type measurement struct {
	contender string
	rate      float64
	cpu       time.Duration
	memory    int64
}

// race runs contenders on one workload. All of them use one registry, so that schema ids hold throughout.
type race struct {
	options
	workload
	registryURL string
	codecs      *serde.Codecs
	mark        string // in the name of every topic
	heats       int
}

func benchJoins(ctx context.Context, o options) error {
	schemas, err := registry.Open(registry.Options{Languages: []format.Language{avro.Language{}}})
	if err != nil {
		return err
	}
	registryServer := httptest.NewServer(rest.NewHandler(schemas, rest.Info{}))
	defer registryServer.Close()
	table := newTable()
	defer table.Flush()
	header := "queries\tcontender\trows/s\tCPU\tpeak memory\tbrooklet's rate\tand memory\n"
	for _, w := range workloads(o) {
		for _, broker := range []string{"kafka", "embedded"} {
			name := "joins/" + broker + "/" + w.name
			if !o.wants(name) || broker == "kafka" && o.kafka == "" {
				continue
			}
			fmt.Fprintln(os.Stderr, "measuring", name)
			r := &race{options: o, workload: w, registryURL: registryServer.URL, codecs: serde.New(schemas.Local(), avro.Language{})}
			r.mark = fmt.Sprintf("bench%d", time.Now().UnixNano())
			run := r.onKafka
			if broker == "embedded" {
				run = r.onEmbedded
			}
			results, err := run(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			fmt.Fprint(table, header)
			header = ""
			for i, m := range results {
				fmt.Fprintf(table, "%s\t%s\t%.0fk\t%.1f s\t%d MB\t", name, m.contender, m.rate/1e3, m.cpu.Seconds(), m.memory/1e6)
				if i > 0 {
					fmt.Fprintf(table, "%.2f×\t%.2f×", results[0].rate/m.rate, float64(results[0].memory)/float64(m.memory))
				}
				fmt.Fprintln(table)
			}
		}
	}
	return nil
}

// medians runs the contenders in turn, again and again, so that a busy moment hits all alike.
func (r *race) medians(contenders ...func() (measurement, error)) ([]measurement, error) {
	all := make([][]measurement, len(contenders))
	for range r.runs {
		for i, run := range contenders {
			m, err := run()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", m.contender, err)
			}
			all[i] = append(all[i], m)
		}
	}
	results := make([]measurement, len(all))
	for i := range all {
		results[i] = median(all[i], func(m measurement) float64 { return m.rate })
	}
	return results, nil
}

func (r *race) onKafka(ctx context.Context) ([]measurement, error) {
	t, err := r.prepare(ctx, r.kafka)
	if err != nil {
		return nil, err
	}
	defer t.client.Close()
	defer t.deleteAll(r.mark)
	contenders := []func() (measurement, error){
		func() (measurement, error) {
			return inFolder(func(data string) (measurement, error) {
				s, err := startServer(ctx, r.binary, "--brokers", r.kafka, "--registry-url", r.registryURL, "--data", data, "--service-id", r.nextHeat())
				if err != nil {
					return measurement{}, err
				}
				return r.brooklet(ctx, "brooklet", s, t)
			})
		},
		func() (measurement, error) { return r.copyLoop(ctx, t) },
	}
	if r.classpath != "" {
		stores := []string{"rocksdb", "memory"}
		contenders = append(contenders, func() (best measurement, err error) {
			limit := time.Hour
			for _, store := range stores { // the first run finds the faster one
				trial, cancel := context.WithTimeout(ctx, limit)
				began := time.Now()
				m, err := inFolder(func(folder string) (measurement, error) { return r.streams(trial, t, store, folder) })
				slower := trial.Err() != nil && best.rate > 0
				if cancel(); err != nil && !slower {
					return m, err
				}
				if limit = time.Since(began); !slower && m.rate > best.rate {
					best, stores = m, []string{store}
				}
			}
			return best, nil
		})
	}
	return r.medians(contenders...)
}

// onEmbedded counts the broker's CPU and memory as brooklet's, since they are one process. The copy loop's are its own.
func (r *race) onEmbedded(ctx context.Context) ([]measurement, error) {
	with := func(run func(*server, *topics) (measurement, error), args ...string) (measurement, error) {
		broker, err := freeAddress()
		if err != nil {
			return measurement{}, err
		}
		s, err := startServer(ctx, r.binary, append(args, "--kafka-addr", broker, "--registry-url", r.registryURL)...)
		if err != nil {
			return measurement{}, err
		}
		defer s.kill()
		t, err := r.prepare(ctx, broker)
		if err != nil {
			return measurement{}, err
		}
		defer t.client.Close()
		return run(s, t)
	}
	brooklet := func(name string, args ...string) (measurement, error) {
		return with(func(s *server, t *topics) (measurement, error) { return r.brooklet(ctx, name, s, t) }, args...)
	}
	return r.medians(
		func() (measurement, error) { return brooklet("brooklet", "--ephemeral") },
		func() (measurement, error) {
			return with(func(_ *server, t *topics) (measurement, error) { return r.copyLoop(ctx, t) }, "--ephemeral")
		},
		func() (measurement, error) {
			return inFolder(func(data string) (measurement, error) {
				return brooklet("brooklet with a data directory", "--data", data)
			})
		},
	)
}

func inFolder(run func(folder string) (measurement, error)) (measurement, error) {
	folder, err := os.MkdirTemp("", "brooklet-bench")
	if err != nil {
		return measurement{}, err
	}
	defer os.RemoveAll(folder)
	return run(folder)
}

func (r *race) topic(d dataset) string { return r.mark + "-" + d.name }

// nextHeat returns a name for one run's own topics.
func (r *race) nextHeat() string {
	r.heats++
	return fmt.Sprintf("%s_%d_", r.mark, r.heats)
}

func (r *race) prepare(ctx context.Context, broker string) (*topics, error) {
	t, err := connect(broker, r.codecs)
	for i := 0; i < len(r.inputs) && err == nil; i++ {
		err = t.fill(ctx, r.topic(r.inputs[i]), r.inputs[i], r.format)
	}
	return t, err
}

// measure watches a contender write a sink, checks that, and ends the contender.
func (r *race) measure(ctx context.Context, name string, p *process, t *topics, sink string, want dataset) (m measurement, err error) {
	m.contender = name
	if m.rate, err = t.rate(ctx, sink, want.count, p); err == nil {
		m.memory = p.peakMemory()
		err = t.check(ctx, sink, want, r.format)
	}
	m.cpu = p.kill()
	if t.broker == r.kafka {
		t.deleteAll(strings.TrimSuffix(sink, "out"))
	}
	return m, err
}

func (r *race) brooklet(ctx context.Context, name string, s *server, t *topics) (measurement, error) {
	sink, kind, sql := fmt.Sprintf("%s_%d_out", r.mark, r.heats), "STREAM", "SET 'auto.offset.reset'='earliest';"
	for _, input := range r.inputs {
		sql += input.declare(r.topic(input), r.format)
	}
	if r.result.table {
		kind = "TABLE"
	}
	if err := s.execute(fmt.Sprintf("%s CREATE %s result WITH (kafka_topic='%s') AS %s;", sql, kind, sink, r.query)); err != nil {
		s.kill()
		return measurement{contender: name}, err
	}
	return r.measure(ctx, name, s.process, t, sink, r.result)
}

func (r *race) copyLoop(ctx context.Context, t *topics) (measurement, error) {
	sink := r.nextHeat() + "out"
	self, err := os.Executable()
	if err = cmp.Or(err, t.create(ctx, sink)); err != nil {
		return measurement{}, err
	}
	p, err := startProcess(ctx, self, "-kafka", t.broker, "-copy", r.topic(r.inputs[0]), sink)
	if err != nil {
		return measurement{}, err
	}
	return r.measure(ctx, "copy loop", p, t, sink, r.inputs[0])
}

func (r *race) streams(ctx context.Context, t *topics, store, folder string) (measurement, error) {
	application := r.nextHeat()
	sink, source := application+"out", filepath.Join(folder, "Peer.java")
	// The peer writes Avro by hand, behind the id that the registry gives the sink's schema.
	encoder, err := r.codecs.NewEncoder(valueSpec(sink, r.result, r.format))
	if err = cmp.Or(err, t.create(ctx, sink), os.WriteFile(source, peerSource, 0o600)); err != nil {
		return measurement{}, err
	}
	_, _, values := r.result.record(0)
	sample, _, err := encoder.Append(nil, values)
	if err != nil {
		return measurement{}, err
	}
	// Compiled apart, so that the compiler's time and memory are not the peer's.
	if output, err := exec.CommandContext(ctx, "javac", "-proc:none", "-cp", r.classpath, "-d", folder, source).CombinedOutput(); err != nil {
		return measurement{}, fmt.Errorf("javac: %w: %s", err, output)
	}
	args := []string{
		"-Xmx1g", "-XX:+UseParallelGC", "-cp", folder + string(os.PathListSeparator) + r.classpath, "Peer",
		r.kafka, application, folder, r.topology, string(r.format), store, fmt.Sprint(binary.BigEndian.Uint32(sample[1:])), sink,
	}
	for _, input := range r.inputs {
		args = append(args, r.topic(input))
	}
	p, err := startProcess(ctx, "java", args...)
	if err != nil {
		return measurement{}, err
	}
	return r.measure(ctx, "Kafka Streams, "+store, p, t, sink, r.result)
}
