package appliance_test

import (
	"archive/zip"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
)

var keepAs = flag.String("keep", "", "write a data directory of today's format to this new zip file")

// keptSQL is what each of testdata/format-*.zip was made with, as far as a checkpoint.
const keptSQL = `SET 'auto.offset.reset' = 'earliest';
	CREATE TYPE place AS STRUCT<city STRING>;
	CREATE TABLE customers (id INT PRIMARY KEY, tier STRING, home place) WITH (kafka_topic='customers', partitions=2, value_format='AVRO');
	CREATE TABLE accounts (id INT PRIMARY KEY, owner INT) WITH (kafka_topic='accounts', partitions=2, value_format='JSON');
	CREATE STREAM orders (id INT KEY, customer INT) WITH (kafka_topic='orders', partitions=2, value_format='AVRO');
	CREATE STREAM inferred (id INT KEY) WITH (kafka_topic='orders', value_format='AVRO');
	CREATE STREAM payments (id INT KEY, amount INT) WITH (kafka_topic='payments', partitions=2, value_format='JSON');
	CREATE STREAM enriched AS SELECT customer, o.id AS id, tier FROM orders o JOIN customers c ON customer = c.id;
	CREATE STREAM paid AS SELECT o.id, amount FROM orders o JOIN payments p WITHIN 1 MINUTE GRACE PERIOD 1 MINUTE ON o.id = p.id;
	CREATE TABLE same AS SELECT a.id, tier FROM accounts a JOIN customers c ON a.id = c.id;
	CREATE TABLE owned AS SELECT a.id, tier FROM accounts a JOIN customers c ON owner = c.id;
	CREATE TABLE counts AS SELECT tier, COUNT(*) AS n FROM enriched WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY tier;
	CREATE STREAM waiting AS SELECT * FROM inferred;
	PAUSE CSAS_WAITING_5;
	INSERT INTO customers (rowtime, id, tier) VALUES (1, 7, 'gold');
	INSERT INTO accounts (rowtime, id, owner) VALUES (2, 8, 7);
	INSERT INTO orders (rowtime, id, customer) VALUES (3, 1, 7);`

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// settle waits for all but the paused query.
func settle(t *testing.T, a *appliance.Appliance) error {
	err := a.Engine().Settle(t.Context())
	if unsettled, ok := errors.AsType[*joiner.Unsettled](err); ok && len(unsettled.Behind) == 1 && unsettled.Behind[0].Paused {
		return nil
	}
	return err
}

// TestKeepADirectory makes the file for a new format. The directory has state that has moved
// to disk, a checkpoint, and a journal that a crash has left.
func TestKeepADirectory(t *testing.T) {
	if *keepAs == "" {
		t.Skip("only with -keep")
	}
	config := appliance.Config{DataDir: t.TempDir(), StateMemory: 1 << 20}
	a := start(t, config)
	large := fmt.Sprintf("INSERT INTO customers (rowtime, id, tier) VALUES (4, 99, '%s');", strings.Repeat("x", 700_000))
	need(t, cmp.Or(execute(t, a, keptSQL+large), settle(t, a), a.Close()))

	a = start(t, config)
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, 1, -1)
	need(t, kadm.NewClient(kafkaClient(t, a)).CommitAllOffsets(t.Context(), "readers", offsets))
	need(t, cmp.Or(execute(t, a, "INSERT INTO orders (rowtime, id, customer) VALUES (5, 2, 7);"), settle(t, a)))
	a.Engine().Crash()
	need(t, os.WriteFile(filepath.Join(config.DataDir, "brooklet.json"), withoutHolder(t, config.DataDir), 0o600))

	file, err := os.OpenFile(*keepAs, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	need(t, err)
	archive := zip.NewWriter(file)
	need(t, cmp.Or(archive.AddFS(os.DirFS(config.DataDir)), archive.Close(), file.Close()))
}

// withoutHolder returns a directory's manifest without the name of the machine that made it.
func withoutHolder(t *testing.T, dir string) []byte {
	text, err := os.ReadFile(filepath.Join(dir, "brooklet.json"))
	need(t, err)
	before, _, _ := strings.Cut(string(text), `"holder"`)
	return []byte(before + `"holder": ""}`)
}

func TestDirectoriesOfEveryFormatOpen(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format-*.zip")
	if len(paths) == 0 {
		t.Fatal("there is no kept directory")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			need(t, err)
			defer archive.Close()
			dir := t.TempDir()
			need(t, os.CopyFS(dir, archive))
			a := start(t, appliance.Config{DataDir: dir})

			// Each of these meets state from before.
			need(t, execute(t, a, `INSERT INTO orders (rowtime, id, customer) VALUES (6, 3, 7);
				INSERT INTO payments (rowtime, id, amount) VALUES (7, 1, 50);
				INSERT INTO customers (rowtime, id, tier) VALUES (8, 8, 'silver');
				INSERT INTO customers (rowtime, id, tier, home) VALUES (9, 7, 'platinum', STRUCT(city := 'Seoul'));`))
			wantAnswer(t, a, "SELECT * FROM enriched;", `[7,1,"gold"]`, `[7,2,"gold"]`, `[7,3,"gold"]`)
			wantAnswer(t, a, "SELECT * FROM paid;", `[1,50]`)
			wantAnswer(t, a, "SELECT * FROM same;", `[8,"silver"]`)
			wantAnswer(t, a, "SELECT * FROM owned;", `[8,"platinum"]`)
			wantAnswer(t, a, "SELECT tier, n FROM counts;", `["gold",3]`)
			wantAnswer(t, a, "SELECT * FROM waiting;")
			need(t, execute(t, a, "RESUME ALL;"))
			wantAnswer(t, a, "SELECT * FROM waiting;", `[1,7]`, `[2,7]`, `[3,7]`)

			offsets, err := kadm.NewClient(kafkaClient(t, a)).FetchOffsets(t.Context(), "readers")
			if committed, _ := offsets.Lookup("orders", 0); err != nil || committed.At != 1 {
				t.Errorf("the committed offset: %+v, %v", committed, err)
			}
		})
	}
}
