package appliance_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func TestProbesNeedNoLoginAndFollowTheCluster(t *testing.T) {
	cluster := start(t, appliance.Config{KafkaAddr: testenv.FreeAddrs(t, 1)[0], RegistryAddr: appliance.Off, KsqlAddr: appliance.Off})
	a := start(t, appliance.Config{Brokers: cluster.Brokers(), User: "ann", Password: "secret"})
	expect := func(url string, want int) {
		t.Helper()
		if response, body := send(t, http.DefaultClient, "GET", url, ""); response.StatusCode != want {
			t.Errorf("%s: got %s %s, want %d", url, response.Status, body, want)
		}
	}
	for _, base := range []string{a.RegistryURL(), a.KsqlURL()} {
		expect(base+"/readyz", http.StatusOK)
		expect(base+"/metrics", http.StatusUnauthorized)
	}
	cluster.Close()
	expect(a.KsqlURL()+"/readyz", http.StatusServiceUnavailable)
	expect(a.KsqlURL()+"/healthz", http.StatusOK)
}

func TestMetrics(t *testing.T) {
	a := start(t, appliance.Config{DataDir: t.TempDir(), Version: `v"1\`})
	run := func(sql string) {
		t.Helper()
		if err := execute(t, a, sql); err != nil {
			t.Fatal(err)
		}
	}
	run(`CREATE TABLE c (id INT PRIMARY KEY, tier STRING) WITH (kafka_topic='c', partitions=1, value_format='AVRO');
		CREATE STREAM o (id INT KEY, n INT) WITH (kafka_topic='o', partitions=1, value_format='JSON');
		CREATE STREAM j AS SELECT o.id, n, tier FROM o JOIN c ON o.id = c.id;
		INSERT INTO c VALUES (1, 'gold'); INSERT INTO o VALUES (1, 1); INSERT INTO o VALUES (2, 2); INSERT INTO o VALUES (3, 3);`)
	if err := a.Engine().Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	id := a.Engine().Queries()[0].ID
	run("PAUSE " + id + "; INSERT INTO o VALUES (1, 4); INSERT INTO o VALUES (1, 5);")
	send(t, http.DefaultClient, "GET", a.RegistryURL()+"/subjects/none/versions", "")

	_, body := send(t, http.DefaultClient, "GET", a.KsqlURL()+"/metrics", "")
	for _, want := range []string{
		`query_records_read_total{query="ID"} 4`, `query_records_written_total{query="ID"} 1`, `query_join_misses_total{query="ID"} 2`,
		`query_lag_records{query="ID",topic="o"} 2`, `query_lag_records{query="ID",topic="c"} 0`, `query_status{query="ID",status="PAUSED"} 1`,
		`http_requests_total{part="registry",status="4xx"} 1`, `registry_subjects 1`, `ready 1`, `build_info{version="v\"1\\"} 1`,
	} {
		if !strings.Contains(body, "brooklet_"+strings.Replace(want, "ID", id, 1)+"\n") {
			t.Errorf("there is no %s", want)
		}
	}
	if sizes := regexp.MustCompile(`(?m)^brooklet_(query_state_memory|state_disk)_bytes\S* [1-9]`).FindAllString(body, -1); len(sizes) != 2 || t.Failed() {
		t.Errorf("state sizes %v in:\n%s", sizes, regexp.MustCompile(`(?m)^(go|process)_.*\n`).ReplaceAllString(body, ""))
	}
}
