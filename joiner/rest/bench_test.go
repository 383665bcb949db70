package rest_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

const benchmarkRows = 100_000

func insertsBody() string {
	var body strings.Builder
	body.WriteString(`{"target": "orders"}` + "\n")
	for i := range benchmarkRows {
		fmt.Fprintf(&body, `{"id": %d, "item": "item number %[1]d"}`+"\n", i)
	}
	return body.String()
}

func (s *server) repeat(b *testing.B, rows int, path, accept, body string) {
	for b.Loop() {
		must(io.Copy(io.Discard, s.open(path, accept, strings.NewReader(body)).Body))
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkInsertsStream(b *testing.B) {
	s := newServer(b, true)
	s.exec(orders)
	s.repeat(b, benchmarkRows, "/inserts-stream", "", insertsBody())
}

func BenchmarkQueries(b *testing.B) {
	s := newServer(b, true)
	s.exec(orders + "CREATE SOURCE TABLE t (id INT PRIMARY KEY, item STRING) WITH (kafka_topic='orders', value_format='JSON');")
	s.call("/inserts-stream", "", insertsBody())
	s.call("/query", "", sql("SELECT * FROM t LIMIT 1;"))
	b.Run("stream pull", func(b *testing.B) { s.repeat(b, benchmarkRows, "/query", "", sql("SELECT * FROM orders;")) })
	b.Run("delimited", func(b *testing.B) { s.repeat(b, benchmarkRows, "/query-stream", "", sql("SELECT * FROM orders;")) })
	b.Run("table scan", func(b *testing.B) { s.repeat(b, benchmarkRows, "/query", "", sql("SELECT * FROM t;")) })
	b.Run("key lookup", func(b *testing.B) { s.repeat(b, 1, "/query", "", sql("SELECT * FROM t WHERE id = 7;")) })
}
