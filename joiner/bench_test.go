package joiner_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
)

func BenchmarkStartAndClose(b *testing.B) {
	for b.Loop() {
		must(joiner.New(joiner.Config{ClientOptions: []kgo.Opt{kgo.SeedBrokers("127.0.0.1:1")}})).Close()
	}
}

// BenchmarkFirstJoinedRow is a small test from end to end, broker and registry included.
func BenchmarkFirstJoinedRow(b *testing.B) {
	for b.Loop() {
		h := newHarness(b)
		h.exec(orders + `CREATE TABLE t (id INT PRIMARY KEY, n INT) WITH (kafka_topic='t', value_format='AVRO', partitions=2);
			CREATE STREAM j AS SELECT o.id, n FROM orders o JOIN t ON o.id = t.id;`)
		h.exec("INSERT INTO t VALUES (1, 2); INSERT INTO orders VALUES (1, 3);")
		h.wantRows("SELECT * FROM j;", "1|2")
		h.Close()
	}
}

func BenchmarkStatements(b *testing.B) {
	h := newHarness(b)
	h.exec(orders + `CREATE TABLE counts AS SELECT id, COUNT(*) AS n FROM orders GROUP BY id; INSERT INTO orders VALUES (1, 1);`)
	b.Run("table pull", func(b *testing.B) {
		for b.Loop() {
			h.read(h.open("SELECT n FROM counts WHERE id = 1;"), -1)
		}
	})
	b.Run("stream pull", func(b *testing.B) {
		for b.Loop() {
			h.read(h.open("SELECT total FROM orders;"), -1)
		}
	})
	b.Run("insert", func(b *testing.B) {
		for b.Loop() {
			h.exec("INSERT INTO orders VALUES (1, 1);")
		}
	})
}
