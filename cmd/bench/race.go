package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/format/protobuf"
	"github.com/brooklet-dev/brooklet/registry/rest"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// measurement is one contender's run of one workload.
type measurement struct {
	contender string
	rate      float64
	cpu       time.Duration
	memory    int64
}

type contender func() (measurement, error)

// race runs contenders on one workload. All of them use one registry, so that schema ids hold throughout.
type race struct {
	options
	workload
	peer         *peer
	withCopyLoop bool
	registryURL  string
	codecs       *serde.Codecs
	want, copied expectation // of the query and of the copy loop
	mark         string      // in the name of every topic
	heats        int
}

func benchJoins(ctx context.Context, o options) error {
	return runRaces(ctx, o, "joins", shop{o}.joins(), true)
}

func benchShapes(ctx context.Context, o options) error {
	return runRaces(ctx, o, "shapes", shop{o}.shapes(), false)
}

func runRaces(ctx context.Context, o options, suite string, workloads []workload, withCopyLoop bool) error {
	languages := []format.Language{avro.Language{}, protobuf.New()}
	schemas, err := registry.Open(registry.Options{Languages: languages})
	if err != nil {
		return err
	}
	registryServer := httptest.NewServer(rest.NewHandler(schemas, rest.Info{}))
	defer registryServer.Close()
	peer := &peer{jars: o.classpath}
	defer peer.remove()
	// Each race is printed as it ends, so the columns have fixed widths.
	const line = "%-34s%-32s%-8s%-8s%-13s%-17s%s\n"
	header := fmt.Sprintf(line, "queries", "contender", "rows/s", "CPU", "peak memory", "brooklet's rate", "and memory")
	for _, w := range workloads {
		w.partitions, w.copies = cmp.Or(w.partitions, usualPartitions), max(w.copies, 1)
		var want expectation
		for _, broker := range []string{"kafka", "embedded"} {
			name := suite + "/" + broker + "/" + w.name
			if !o.wants(name) || broker == "kafka" && o.kafka == "" {
				continue
			}
			if want.count == 0 {
				want = expect(w.result())
			}
			r := &race{
				options: o, workload: w, peer: peer, withCopyLoop: withCopyLoop, want: want, mark: fmt.Sprintf("bench%d", time.Now().UnixNano()),
				registryURL: registryServer.URL, codecs: serde.New(schemas.Local(), languages...),
			}
			run := r.onKafka
			if broker == "embedded" {
				run = r.onEmbedded
			}
			results, err := run(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			fmt.Print(header)
			header = ""
			for i, m := range results {
				var rate, memory string
				if i > 0 {
					rate, memory = fmt.Sprintf("%.2f×", results[0].rate/m.rate), fmt.Sprintf("%.2f×", float64(results[0].memory)/float64(m.memory))
				}
				fmt.Printf(line, name, m.contender, fmt.Sprintf("%.0fk", m.rate/1e3), fmt.Sprintf("%.1f s", m.cpu.Seconds()), fmt.Sprint(m.memory/1e6, " MB"), rate, memory)
			}
		}
	}
	return nil
}

// medians runs the contenders in turn, again and again, so that a busy moment hits all alike.
func (r *race) medians(contenders ...contender) ([]measurement, error) {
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
	contenders := []contender{func() (measurement, error) {
		return inFolder(func(data string) (measurement, error) {
			s, err := r.serve(ctx, "--brokers", r.kafka, "--data", data, "--service-id", r.nextHeat())
			if err != nil {
				return measurement{}, err
			}
			return r.brooklet(ctx, "brooklet", s, t)
		})
	}}
	if r.withCopyLoop {
		contenders = append(contenders, func() (measurement, error) { return r.copyLoop(ctx, t) })
	}
	if r.classpath != "" {
		contenders = append(contenders, r.fasterStreams(ctx, t))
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
		r.nextHeat()
		s, err := r.serve(ctx, append(args, "--kafka-addr", broker)...)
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
	durable := func() (measurement, error) {
		return inFolder(func(data string) (measurement, error) {
			return brooklet("brooklet with a data directory", "--data", data)
		})
	}
	if !r.withCopyLoop {
		return r.medians(durable)
	}
	return r.medians(
		func() (measurement, error) { return brooklet("brooklet", "--ephemeral") },
		func() (measurement, error) {
			return with(func(_ *server, t *topics) (measurement, error) { return r.copyLoop(ctx, t) }, "--ephemeral")
		},
		durable,
	)
}

func (r *race) serve(ctx context.Context, args ...string) (*server, error) {
	if r.stateMemory > 0 {
		args = append(args, "--state-memory", strconv.Itoa(r.stateMemory))
	}
	return startServer(ctx, r.binary, append(args, "--registry-url", r.registryURL)...)
}

func inFolder(run func(folder string) (measurement, error)) (measurement, error) {
	folder, err := os.MkdirTemp("", "brooklet-bench")
	if err != nil {
		return measurement{}, err
	}
	defer os.RemoveAll(folder)
	return run(folder)
}

// heat is the start of the names of one run's own topics.
func (r *race) heat() string { return fmt.Sprintf("%s_%d_", r.mark, r.heats) }

func (r *race) nextHeat() string {
	r.heats++
	return r.heat()
}

// topicsOf names a topic for each copy of the query.
func (r *race) topicsOf(prefix, name string) (names []string) {
	for n := range r.copies {
		names = append(names, fmt.Sprint(prefix, name, n))
	}
	return names
}

func (r *race) prepare(ctx context.Context, broker string) (*topics, error) {
	t, err := connect(broker, r.codecs)
	if err != nil {
		return nil, err
	}
	t.partitions = r.partitions
	return t, cmp.Or(r.createInputs(ctx, t, r.mark), r.fillInputs(ctx, t, r.mark))
}

func (r *race) createInputs(ctx context.Context, t *topics, prefix string) (err error) {
	for _, input := range r.inputs {
		err = cmp.Or(err, t.create(ctx, r.topicsOf(prefix, input.name)...))
	}
	return err
}

func (r *race) fillInputs(ctx context.Context, t *topics, prefix string) (err error) {
	for _, input := range r.inputs {
		err = cmp.Or(err, t.write(ctx, input, r.format, 0, input.count, r.topicsOf(prefix, input.name)...))
	}
	return err
}

// measure watches a contender write the heat's sinks, checks them, and ends the contender.
func (r *race) measure(ctx context.Context, name string, p *process, t *topics, want expectation) (m measurement, err error) {
	m.contender = name
	sinks := r.topicsOf(r.heat(), "out")
	if m.rate, err = t.rate(ctx, want.count*len(sinks), p, sinks...); err == nil {
		m.memory = p.peakMemory()
		err = t.check(ctx, want, r.format, sinks...)
	}
	if m.cpu = p.kill(); err != nil {
		err = fmt.Errorf("%w\n%s", err, &p.output)
	}
	if t.broker == r.kafka {
		t.deleteAll(r.heat())
	}
	return m, err
}

func (r *race) brooklet(ctx context.Context, name string, s *server, t *topics) (measurement, error) {
	if err := r.startQueries(ctx, s, t); err != nil {
		s.kill()
		return measurement{contender: name}, err
	}
	return r.measure(ctx, name, s.process, t, r.want)
}

func (r *race) startQueries(ctx context.Context, s *server, t *topics) error {
	// A sink that brooklet made for a table would be compacted, and lose updates before the check.
	if err := t.create(ctx, r.topicsOf(r.heat(), "out")...); err != nil {
		return err
	}
	if r.copies == 1 {
		return s.execute(r.statements(r.mark))
	}
	// On full topics the first copy would finish before the last began, so they wait on empty ones.
	if err := r.createInputs(ctx, t, r.heat()); err != nil {
		return err
	}
	return cmp.Or(s.execute(r.statements(r.heat())+"PAUSE ALL;"), r.fillInputs(ctx, t, r.heat()), s.execute("RESUME ALL;"))
}

func (r *race) statements(inputPrefix string) string {
	sql := "SET 'auto.offset.reset'='earliest';"
	for n, sink := range r.topicsOf(r.heat(), "out") {
		query := r.query
		for _, input := range r.inputs {
			topic, mention := r.topicsOf(inputPrefix, input.name)[n], regexp.MustCompile("(FROM|JOIN) "+input.name)
			input.name += strconv.Itoa(n)
			sql, query = sql+input.declare(topic, r.format), mention.ReplaceAllString(query, "$1 "+input.name)
		}
		sql += fmt.Sprintf("CREATE %s result%d WITH (kafka_topic='%s') AS %s;", r.want.kind(), n, sink, query)
	}
	return sql
}

func (r *race) copyLoop(ctx context.Context, t *topics) (measurement, error) {
	sink := r.topicsOf(r.nextHeat(), "out")[0]
	self, err := os.Executable()
	if err = cmp.Or(err, t.create(ctx, sink)); err != nil {
		return measurement{}, err
	}
	if r.copied.count == 0 {
		r.copied = expect(r.inputs[0])
	}
	p, err := startProcess(ctx, self, "-kafka", t.broker, "-copy", r.topicsOf(r.mark, r.inputs[0].name)[0], sink)
	if err != nil {
		return measurement{}, err
	}
	return r.measure(ctx, "copy loop", p, t, r.copied)
}
