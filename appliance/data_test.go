package appliance_test

import (
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/storage"
)

// wantAnswer runs a pull query over HTTP, and compares its rows in any order.
func wantAnswer(t *testing.T, a *appliance.Appliance, sql string, rows ...string) {
	t.Helper()
	_, reply := send(t, http.DefaultClient, "POST", a.KsqlURL()+"/query-stream",
		`{"sql": "`+sql+`", "properties": {"auto.offset.reset": "earliest"}}`, "Accept", "application/vnd.ksqlapi.delimited.v1")
	lines := strings.Split(strings.TrimSpace(reply), "\n")[1:]
	if !strings.Contains(reply, "columnNames") || !slices.Equal(slices.Sorted(slices.Values(lines)), slices.Sorted(slices.Values(rows))) {
		t.Fatalf("%s\ngot  %s\nwant %s", sql, reply, rows)
	}
}

func TestADataDirectoryKeepsEveryPart(t *testing.T) {
	config := appliance.Config{DataDir: t.TempDir()}
	a := start(t, config)
	if err := execute(t, a, createAvroStream+`CREATE TABLE sums AS SELECT id, SUM(total) AS total FROM orders GROUP BY id;
		INSERT INTO orders VALUES (1, 10);`); err != nil {
		t.Fatal(err)
	}
	if _, err := appliance.Start(config); !errors.Is(err, storage.ErrLocked) {
		t.Errorf("a second start: %v", err)
	}
	a.Close()

	a = start(t, config)
	if err := execute(t, a, "INSERT INTO orders VALUES (1, 5);"); err != nil {
		t.Fatal(err)
	}
	wantAnswer(t, a, "SELECT * FROM sums;", "[1,15]")
	wantAnswer(t, a, "SELECT * FROM orders;", "[1,10]", "[1,5]")
}

func TestADataDirectoryServesOneClusterAndServiceID(t *testing.T) {
	first, second := start(t, appliance.Config{}).Brokers(), start(t, appliance.Config{}).Brokers()
	root := t.TempDir()
	configs := []appliance.Config{{}, {ServiceID: ".."}, {Brokers: first}, {Brokers: second}}
	var dirs []string
	for _, config := range configs {
		config.DataRoot, config.KsqlAddr, config.RegistryAddr = root, appliance.Off, appliance.Off
		a := start(t, config)
		if path, err := config.DataPath(); path != a.DataDir() || filepath.Dir(filepath.Dir(path)) != root {
			t.Errorf("DataPath is %s (%v), and the appliance uses %s", path, err, a.DataDir())
		}
		dirs = append(dirs, a.DataDir())
		a.Close()
	}
	for i, config := range configs {
		config.DataDir = dirs[(i+1)%len(dirs)]
		if _, err := appliance.Start(config); err == nil || !strings.Contains(err.Error(), "belongs to service id") {
			t.Errorf("%+v: %v", config, err)
		}
	}
}
