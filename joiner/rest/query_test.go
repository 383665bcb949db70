package rest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestReplyShapes(t *testing.T) {
	overBothProtocols(t, func(s *server) {
		s.exec(orders + `CREATE TABLE t AS SELECT id, COUNT(*) AS n FROM orders GROUP BY id HAVING COUNT(*) < 2;
			INSERT INTO orders (rowtime, id, item) VALUES (0, 1, 'a'); INSERT INTO orders VALUES (1, 'b'); INSERT INTO orders VALUES (2, 'c');`)
		push := sql("SELECT * FROM t EMIT CHANGES LIMIT 3;")
		v1 := "[{\"header\":{\"queryId\":\"…\",\"schema\":\"`ID` INTEGER, `N` BIGINT\"}},\n" + `{"row":{"columns":[1,1]}},
{"row":{"columns":[1,null],"tombstone":true}},
{"row":{"columns":[2,1]}},
{"finalMessage":"Limit Reached"}]` + "\n"
		s.want("/query", "", push, v1)
		s.want("/query-stream", "application/vnd.ksql.v1+json", push, v1)
		const header = `{"queryId":"…","columnNames":["ID","N"],"columnTypes":["INTEGER","BIGINT"]}`
		s.want("/query-stream", "", push, header+"\n[1,1]\n[2,1]\n")
		s.want("/query", delimited, push, header+"\n[1,1]\n[2,1]\n")
		s.want("/query-stream", "application/json", push, "["+header+",[1,1],[2,1]]")

		pullHeader := "[{\"header\":{\"queryId\":\"…\",\"schema\":\"`ID` INTEGER KEY, `N` BIGINT\"}}"
		s.want("/query", "", sql("SELECT * FROM t;"), pullHeader+",\n"+`{"row":{"columns":[2,1]}}]`+"\n")
		s.want("/query", "", sql("SELECT * FROM t WHERE id = 1;"), pullHeader+"]\n")
		s.want("/query-stream", "application/vnd.ksql.v1+protobuf", sql("SELECT id FROM orders WHERE id = 2;"),
			"[{\"header\":{\"queryId\":\"…\",\"schema\":\"`ID` INTEGER\","+`"protoSchema":"syntax = \"proto3\";\n\nmessage ConnectDefault1 {\n  int32 ID = 1;\n}\n"}},
{"row":{"protobufBytes":"CAI="}},
{"finalMessage":"Query Completed"}]`+"\n")
		s.want("/query", "", sql("PRINT orders FROM BEGINNING LIMIT 1;"), `Key format: KAFKA_INT
Value format: JSON
rowtime: 1970/01/01 00:00:00.000 Z, key: 1, value: {"ITEM":"a"}, partition: 0`+"\n")
	})
}

func TestPushQuerySendsEachRowAsItComes(t *testing.T) {
	overBothProtocols(t, func(s *server) {
		s.exec(orders)
		next := lines(s.open("/query-stream", "", strings.NewReader(sql("SELECT item FROM orders EMIT CHANGES;"))))
		var header struct{ QueryID string }
		equal(s, json.Unmarshal([]byte(next()), &header), nil)
		s.exec("INSERT INTO orders VALUES (1, 'a');")
		equal(s, next(), "[\"a\"]\n")
		s.want("/close-query", "", fmt.Sprintf(`{"queryId": %q}`, header.QueryID), "")
		equal(s, next(), "")

		next = lines(s.open("/query", "", strings.NewReader(sql("SELECT item FROM orders EMIT CHANGES;"))))
		next()
		equal(s, next(), `{"row":{"columns":["a"]}},`+"\n")
		s.exec("DROP STREAM orders DELETE TOPIC;")
		if line := next(); !strings.HasPrefix(line, `{"errorMessage":{"@type":"generic_error"`) || !strings.HasSuffix(line, "}]\n") {
			s.Errorf("got %s", line)
		}
	})
}

func TestAClientThatStopsReadingOrLeaves(t *testing.T) {
	overBothProtocols(t, func(s *server) {
		s.exec(orders + "CREATE STREAM copy AS SELECT id, LEN(item) FROM orders;")
		stuck := s.open("/query-stream", "", strings.NewReader(sql("SELECT item FROM orders EMIT CHANGES;")))
		const batches, each = 60, 500
		value := []byte(`{"item": "` + strings.Repeat("x", 2000) + `"}`)
		for range batches {
			records := make([]*kgo.Record, each)
			for i := range records {
				records[i] = &kgo.Record{Value: value}
			}
			equal(s, s.engine.Produce(s.Context(), "orders", 1, records...), nil)
			equal(s, s.engine.Settle(s.Context()), nil)
		}
		queries := s.engine.Queries()
		equal(s, queries[0].Written, batches*each)
		if queries[1].Read > batches*each/2 {
			s.Errorf("the stuck query went on to read %d records", queries[1].Read)
		}

		stuck.Body.Close()
		for deadline := time.Now().Add(time.Minute); len(s.engine.Queries()) > 1; runtime.Gosched() {
			if time.Now().After(deadline) {
				s.Fatal("the query outlived its client")
			}
		}
	})
}

func TestEveryTypeGoesInAndComesOut(t *testing.T) {
	s := newServer(t, true)
	s.exec("CREATE STREAM s (k BIGINT KEY, `low` BOOLEAN, d DECIMAL(5, 2), f DOUBLE, b BYTES, ts TIMESTAMP, dt DATE, tm TIME," +
		" a ARRAY<TIME>, m MAP<STRING, INT>, st STRUCT<x STRING, y DATE>) WITH (kafka_topic='s', value_format='JSON', partitions=1);")
	s.want("/inserts-stream", "application/json", "{\"target\": \"s\"}\r\n\r\n"+`{"k": 9007199254740993, "\"low\"": true, "d": 1.5, "f": 1e10, "b": "IQ==", `+
		`"ts": "2020-01-01T10:00:00", "dt": "2020-01-02", "tm": "10:00:05", "a": ["10:00", null, 1000], "m": {"z": 1}, "st": {"Y": "1970-01-02"}}`+"\n"+`{"K": 2}`,
		`[{"status":"ok","seq":0},{"status":"ok","seq":1}]`)
	_, reply := s.call("/query-stream", "", sql("SELECT * FROM s;"))
	equal(t, strings.Split(reply, "\n")[1:], []string{
		`[9007199254740993,true,1.50,1.0E10,"IQ==","2020-01-01T10:00:00.000","2020-01-02","10:00:05",["10:00",null,"00:00:01"],{"z":1},{"X":null,"Y":"1970-01-02"}]`,
		`[2,null,null,null,null,null,null,null,null,null,null]`, "",
	})
}

func TestInsertsAreAcknowledgedWhileTheRequestIsOpen(t *testing.T) {
	s := newServer(t, true)
	s.exec(orders)
	body, request := io.Pipe()
	defer request.Close()
	go fmt.Fprintln(request, `{"target": "orders"}`)
	next := lines(s.open("/inserts-stream", "", body))
	for i := range 3 {
		fmt.Fprintf(request, `{"id": %d}`+"\n", i)
		equal(t, next(), fmt.Sprintf(`{"status":"ok","seq":%d}`+"\n", i))
	}
}

func TestABadRowEndsTheInserts(t *testing.T) {
	s := newServer(t, true)
	s.exec(orders)
	bad := map[string]string{
		`{"item": "a"}`: "key column ID", `{"id": 1, "iten": "a"}`: "ITEM?", `{"id": 1.5}`: "whole", `{"id": 15e-1}`: "whole",
		`{"id": 1e10}`: "range", `{"id": "x"}`: "ID", `[1]`: "JSON object", `{"id": 1`: "JSON object",
		`{"id": 1, "item": "` + strings.Repeat("x", 17<<20) + `"}`: "16 MiB",
	}
	for row, words := range bad {
		_, reply := s.call("/inserts-stream", "", "{\"target\": \"orders\"}\n{\"id\": 1}\n"+row+"\n{\"id\": 3}\n")
		got := strings.Split(reply, "\n")
		if len(got) != 3 || got[0] != `{"status":"ok","seq":0}` || !strings.HasPrefix(got[1], `{"status":"error","seq":1,"error_code":4`) || !strings.Contains(got[1], words) {
			t.Errorf("%.40s gave %s, want %q", row, reply, words)
		}
	}
	_, reply := s.call("/query-stream", "", sql("SELECT id FROM orders;"))
	equal(t, reply[strings.Index(reply, "\n")+1:], strings.Repeat("[1]\n", len(bad)))

	s.wantError("/inserts-stream", "", `{"target": "order"}`, 40000, "ORDERS?")
	s.wantError("/inserts-stream", "", `{"id": 1}`, 40000, "first line")
	newServer(t, false).wantError("/inserts-stream", "", `{"target": "orders"}`, 40004, "HTTP/2")
}
