package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// connectStack is the example of docs/connect, on ports of its own.
type connectStack struct {
	*testing.T
	script, dir                           string
	kafka, ksql, worker, postgres, s3, ui string // ports
	stop                                  map[string]func()
}

func TestConnectExample(t *testing.T) {
	s := &connectStack{T: t, script: testenv.ConnectStack(t), stop: map[string]func(){}}
	var err error
	if s.dir, err = os.MkdirTemp("", "connect"); err != nil || os.Chmod(s.dir, 0o755) != nil { // PostgreSQL runs as another user
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(s.dir) })
	var ports []string
	for _, address := range testenv.FreeAddrs(t, 12) {
		_, port, _ := net.SplitHostPort(address)
		ports = append(ports, port)
	}
	s.kafka, s.ksql, s.worker, s.postgres, s.s3, s.ui = ports[0], ports[1], ports[2], ports[3], ports[4], ports[10]
	s.start("postgres", s.script, "postgres", filepath.Join(s.dir, "postgres"), s.postgres)
	s.start("s3", s.script, append([]string{"s3", filepath.Join(s.dir, "s3")}, ports[4:]...)...)
	s.startBrooklet()
	if said := s.refused("SHOW CONNECTORS;"); !strings.Contains(said, "start the worker") {
		t.Errorf("with the worker down: %s", said)
	}
	s.startWorker()
	s.eventually("PostgreSQL", func() error { _, err := s.tryPsql(s.example("database.sql")); return err })
	if said := s.sql(s.example("changes.sql")); !strings.Contains(said, "Connector CHANGES created") {
		t.Errorf("the example said: %s", said)
	}

	r := rand.New(rand.NewPCG(11, 11))
	for range 2 { // the first may all be in the snapshot
		s.changeRows(r)
		s.expectSameJoin()
	}
	// Killed before this, Debezium would take its snapshot again, and never tell of the rows deleted since.
	s.eventually("an offset past the snapshot", func() error {
		offsets, err := s.get(s.worker, "/connectors/CHANGES/offsets")
		if err == nil && !bytes.Contains(offsets, []byte(`"lsn_proc"`)) {
			err = fmt.Errorf("the offsets are %s", offsets)
		}
		return err
	})
	s.changeRows(r)
	s.stop["worker"]()
	s.changeRows(r)
	s.startWorker()
	s.expectSameJoin()
	s.changeRows(r)
	s.stop["brooklet"]()
	s.changeRows(r)
	s.startBrooklet()
	s.changeRows(r)
	s.expectSameJoin()

	s.checkReceipts()
	s.checkLesson()
	s.checkStatements()
}

// start runs a server, which stop[name] kills.
func (s *connectStack) start(name, program string, args ...string) {
	var log bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &log, &log, time.Second
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	stop := func() {
		_ = cmd.Process.Kill() // it may have been stopped already
		_ = cmd.Wait()
	}
	s.stop[name] = stop
	s.Cleanup(func() {
		if stop(); s.Failed() {
			s.Logf("the end of %s's log:\n%s", name, log.Bytes()[max(0, log.Len()-2500):])
		}
	})
}

func (s *connectStack) startBrooklet() {
	s.start("brooklet", "brooklet", "serve", "--data", filepath.Join(s.dir, "brooklet"), "--connect-url", "http://127.0.0.1:"+s.worker,
		"--kafka-addr", s.kafka, "--ksql-addr", s.ksql, "--registry-addr", "0", "--console-addr", "off")
	s.eventually("brooklet", func() error { _, err := s.get(s.ksql, "/info"); return err })
}

func (s *connectStack) startWorker() {
	s.start("worker", s.script, "worker", filepath.Join(s.dir, "worker"), s.worker, "127.0.0.1:"+s.kafka)
	s.eventually("the worker", func() error { _, err := s.get(s.worker, "/health"); return err })
}

// eventually asks again and again, since none of these servers tells when it is ready.
func (s *connectStack) eventually(what string, try func() error) {
	s.Helper()
	deadline, ticks := time.Now().Add(2*time.Minute), time.Tick(250*time.Millisecond)
	for err := try(); err != nil; err = try() {
		if (<-ticks).After(deadline) {
			states, _ := s.trySQL("SHOW CONNECTORS;")
			s.Fatalf("%s: %v\n%s", what, err, states)
		}
	}
}

func (s *connectStack) get(port, path string) ([]byte, error) {
	request, _ := http.NewRequest(http.MethodGet, "http://127.0.0.1:"+port+path, nil)
	request.Header.Set("Accept", "application/json")
	response, err := (&http.Client{Timeout: 15 * time.Second}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

func (s *connectStack) example(name string) string {
	text, err := os.ReadFile(filepath.Join(filepath.Dir(s.script), name))
	if err != nil {
		s.Fatal(err)
	}
	return strings.NewReplacer("15432", s.postgres, "8333", s.s3).Replace(string(text))
}

func pipe(input, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, output)
	}
	return string(output), err
}

func (s *connectStack) must(output string, err error) string {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
	return output
}

func (s *connectStack) tryPsql(sql string) (string, error) {
	return pipe(sql, "psql", "-qXAt", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-p", s.postgres, "-U", "shop", "postgres")
}

func (s *connectStack) trySQL(sql string) (string, error) {
	return pipe(sql, "brooklet", "sql", "--server", "http://127.0.0.1:"+s.ksql, "--output", "json")
}

func (s *connectStack) psql(sql string) string { s.Helper(); return s.must(s.tryPsql(sql)) }
func (s *connectStack) sql(sql string) string  { s.Helper(); return s.must(s.trySQL(sql)) }

func (s *connectStack) refused(sql string) string {
	s.Helper()
	said, err := s.trySQL(sql)
	if err == nil {
		s.Fatalf("%s was accepted: %s", sql, said)
	}
	return said
}

func (s *connectStack) changeRows(r *rand.Rand) {
	var sql strings.Builder
	for range 120 {
		customer, order := 4+r.IntN(8), 100+r.IntN(40)
		switch r.IntN(8) {
		case 0:
			fmt.Fprintf(&sql, "DELETE FROM customers WHERE id = %d;", customer)
		case 1, 2:
			fmt.Fprintf(&sql, "INSERT INTO customers VALUES (%d, 'n%d') ON CONFLICT (id) DO UPDATE SET name = excluded.name;", customer, r.Int())
		case 3:
			fmt.Fprintf(&sql, "DELETE FROM orders WHERE id = %d;", order)
		case 4:
			fmt.Fprintf(&sql, "UPDATE orders SET customer_id = NULLIF(%d, 4) WHERE id = %d;", customer, order)
		default:
			fmt.Fprintf(&sql, "INSERT INTO orders VALUES (%d, %d, %d / 100.0) ON CONFLICT (id) DO UPDATE SET total = excluded.total;", order, customer, r.IntN(1e6))
		}
	}
	// A last change that always shows, so that the two joins cannot agree by being out of date.
	s.psql(sql.String() + "CALL shop();")
}

func sortedLines(text, marker string) []string {
	return slices.DeleteFunc(slices.Sorted(strings.Lines(text)), func(line string) bool { return !strings.Contains(line, marker) })
}

func (s *connectStack) expectSameJoin() {
	s.Helper()
	want := sortedLines(s.psql(`SELECT format('{"ID":%s,"NAME":"%s","TOTAL":%s,"PLACED":"%s"}', o.id, name, total, to_char(placed, 'YYYY-MM-DD"T"HH24:MI:SS.MS'))
		FROM orders o JOIN customers c ON o.customer_id = c.id`), `"ID"`)
	s.eventually("the join", func() error {
		got := sortedLines(s.sql("SELECT k->`id` AS id, name, total, placed FROM named_orders;"), `"ID"`)
		if len(want) < 5 || !slices.Equal(got, want) {
			return fmt.Errorf("brooklet has\n%v\nand PostgreSQL\n%v", got, want)
		}
		return nil
	})
}

func (s *connectStack) checkReceipts() {
	s.sql(s.example("polling.sql"))
	want := sortedLines(s.psql(`SELECT format('{"ID":%s,"CENTS":%s,"NAME":"%s"}', p.id, cents, name) FROM payments p JOIN customers c ON p.customer_id = c.id`), `"ID"`)
	s.eventually("the receipts in S3", func() error {
		var folder struct{ Entries []struct{ FullPath string } }
		listing, err := s.get(s.ui, "/buckets/receipts/")
		if err != nil || json.Unmarshal(listing, &folder) != nil {
			return fmt.Errorf("no listing: %v", err)
		}
		var got []string
		for _, entry := range folder.Entries {
			object, _ := s.get(s.ui, entry.FullPath)
			got = append(got, string(object)+"\n")
		}
		if slices.Sort(got); len(want) == 0 || !slices.Equal(slices.Compact(got), want) {
			return fmt.Errorf("the store has\n%v\nand PostgreSQL\n%v", got, want)
		}
		return nil
	})
}

func (s *connectStack) checkStatements() {
	expect := func(said string, parts ...string) {
		s.Helper()
		for _, part := range parts {
			if !strings.Contains(said, part) || strings.Contains(said, "hunter2") {
				s.Errorf("want %q, and no password, in: %s", part, said)
			}
		}
	}
	expect(s.sql("SHOW CONNECTOR PLUGINS;"), "io.debezium.connector.postgresql.PostgresConnector")
	expect(s.sql("DESCRIBE CONNECTOR changes;"), `"state":"RUNNING"`, `"shop.public.orders"`, `"name":"ORDERS"`)
	if sinks := s.sql("SHOW SINK CONNECTORS;"); !strings.Contains(sinks, "ARCHIVE") || strings.Contains(sinks, "POLLING") {
		s.Errorf("the sink connectors are: %s", sinks)
	}
	expect(s.refused("CREATE SINK CONNECTOR c WITH ('connector.class'='no.Such', 'password'='hunter2');"), "no.Such")
	expect(s.refused("CREATE SINK CONNECTOR archive WITH ('connector.class'='x', 'password'='hunter2');"), "already exists")
	expect(s.sql(`CREATE SOURCE CONNECTOR broken WITH ('connector.class'='org.apache.camel.kafkaconnector.CamelSourceConnector',
		'topics'='t', 'camel.source.url'='nothing:here?password=hunter2');`), "BROKEN")
	s.eventually("a failed task", func() error {
		if states := s.sql("SHOW CONNECTORS;"); !strings.Contains(states, "WARNING (0/1 tasks RUNNING): ") {
			return fmt.Errorf("the states are %s", states)
		}
		return nil
	})
	expect(s.sql("SHOW CONNECTORS; DESCRIBE CONNECTOR broken;"), `"state":"FAILED"`, "NoSuchEndpointException")
	expect(s.sql("DROP CONNECTOR broken; DROP CONNECTOR IF EXISTS broken;"), "dropped", "does not exist")
	expect(s.refused("DESCRIBE CONNECTOR broken;"), "no connector BROKEN")
}
