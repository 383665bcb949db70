package joiner_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
)

func TestStateBeyondTheBudgetIsReadFromDisk(t *testing.T) {
	h := newStoredHarness(t, func(c *joiner.Config) { c.StateMemory = 1 << 20 })
	h.exec(`CREATE TABLE stored (id STRING PRIMARY KEY, note STRING) WITH (kafka_topic='notes', value_format='DELIMITED', partitions=1);
		CREATE TABLE notes WITH (kafka_topic='copy') AS SELECT * FROM stored;
		CREATE STREAM asks (id STRING KEY, n INT) WITH (kafka_topic='asks', value_format='DELIMITED', partitions=1);
		CREATE STREAM answers AS SELECT n, a.id, LEN(note) FROM asks a LEFT JOIN notes t ON a.id = t.id;`)
	var records []*kgo.Record
	for i := range 4000 {
		records = append(records, &kgo.Record{Key: fmt.Append(nil, i), Value: []byte(strings.Repeat("x", 1000+i%10))})
	}
	if err := h.Produce(h.ctx, "notes", 0, records...); err != nil {
		t.Fatal(err)
	}
	scratchFiles := func() int { return len(must(filepath.Glob(filepath.Join(h.config.Dir.Path(), "scratch", "*")))) }
	h.wantRows("SELECT id, LEN(note) FROM notes WHERE id IN ('3', '3999');", "3|1003", "3999|1009")
	equal(t, scratchFiles(), 1)

	h.exec("INSERT INTO asks VALUES ('7', 1);")
	h.settle()
	h.reopen()
	equal(t, scratchFiles(), 0)
	h.exec("INSERT INTO asks VALUES ('8', 2); INSERT INTO asks VALUES ('none', 3);")
	h.wantRows("SELECT * FROM answers;", "7|1|1007", "8|2|1008", "none|3|null")
}

func TestAfterAHoldNoQueryNeedsWhatItHasRead(t *testing.T) {
	h := newStoredHarness(t)
	h.exec(ordersAndCustomers + "CREATE TABLE counts AS SELECT customer, COUNT(*) AS n FROM orders GROUP BY customer; INSERT INTO orders VALUES (1, 7);")
	h.settle()
	release, ok := h.Hold("o")
	if !ok {
		t.Fatal("the hold was refused")
	}
	admin := h.admin()
	equal(t, must(admin.DeleteRecords(h.ctx, must(admin.ListEndOffsets(h.ctx, "o")).Offsets())).Error(), nil)
	release()
	h.exec("INSERT INTO orders VALUES (2, 7);")
	h.settle()
	h.reopen()
	h.exec("INSERT INTO orders VALUES (3, 7);")
	h.wantRows("SELECT * FROM counts;", "7|3")
}

func TestAQueryWhoseInputWasMadeAgainStartsOver(t *testing.T) {
	h := newStoredHarness(t)
	h.exec(ordersAndCustomers + "CREATE STREAM copy AS SELECT * FROM orders; INSERT INTO orders VALUES (1, 7);")
	h.settle()
	h.Close()
	admin := h.admin()
	must(admin.DeleteTopic(h.ctx, "o"))
	must(admin.CreateTopic(h.ctx, 2, 1, nil, "o"))
	h.reopen()
	h.exec("INSERT INTO orders VALUES (1, 8);")
	h.wantRows("SELECT * FROM copy;", "1|7", "1|8")
}
