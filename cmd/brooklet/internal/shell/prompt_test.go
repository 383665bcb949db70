package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestCompletion(t *testing.T) {
	a := must(appliance.Start(appliance.Config{DefaultPartitions: 1}))(t)
	defer a.Close()
	client := must(rest.NewClient(a.KsqlURL(), nil))(t)
	must(client.Execute(t.Context(), joiner.Script{Text: "" +
		"CREATE STREAM orders (zip INT, `zone 이름` STRING) WITH (kafka_topic='shop.orders', value_format='JSON');" +
		"CREATE TABLE owners (zid INT PRIMARY KEY, zest INT) WITH (kafka_topic='owners', value_format='JSON');" +
		"CREATE STREAM copied AS SELECT * FROM orders;"}))(t)
	known := fetchNames(t.Context(), client)
	for typed, want := range map[string]string{ // | is the cursor
		"SEL|":                         "SELECT",
		"sel|":                         "select",
		"SELECT UCA|":                  "UCASE(",
		"select * from o|":             "orders owners",
		"SELECT ZI| FROM orders":       "ZIP",
		"SELECT ZI|":                   "ZID ZIP",
		"SELECT zo| FROM orders":       "`zone 이름` zone",
		"SELECT w.| FROM owners AS w;": "ZEST ZID",
		"SELECT * FROM orders o\nJOIN owners w ON o.zi|": "zip",
		"PRINT 'shop.|":  "shop.orders'",
		"SET 'auto.off|": "auto.offset.reset'",
		"SELECT 'ord|":   "",
		"TERMINATE CS|":  a.Engine().Queries()[0].ID,
	} {
		before, after, _ := strings.Cut(typed, "|")
		if _, got := known.complete(before, after); strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", typed, got, want)
		}
	}
}

func TestHistoryKeepsSecretsOffTheDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "history")
	harmless := []string{"SELECT *\n  FROM 주문;", "CREATE TABLE t (id INT PRIMARY KEY) WITH (key_format='JSON');"}
	secrets := []string{
		"CREATE SOURCE CONNECTOR c WITH (\n'connection.Password' = 'hunter2');",
		"CREATE SINK CONNECTOR c WITH ('connection.url' = 'postgres://me:hunter2@db/shop');",
		"SET 'sasl.jaas.config' = 'hunter2';", "DEFINE api_key = 'hunter2';",
	}
	h := must(openHistory(path))(t)
	for _, entry := range append(secrets, harmless...) {
		if got := must(h.GetLine(must(h.Write(entry))(t) - 1))(t); got != entry {
			t.Errorf("the session recalls %q, want %q", got, entry)
		}
	}
	if text := must(os.ReadFile(path))(t); strings.Contains(string(text), "hunter2") {
		t.Errorf("the file has a secret:\n%s", text)
	}
	if diff := cmp.Diff(harmless, must(openHistory(path))(t).entries); diff != "" {
		t.Errorf("the next session (-want +got):\n%s", diff)
	}
}
