package rest_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/rest"
)

func TestSmallEndpoints(t *testing.T) {
	overBothProtocols(t, func(s *server) {
		cluster := must(s.engine.ClusterID(s.Context()))
		info := `{"KsqlServerInfo":{"version":"8.5.0","kafkaClusterId":"` + cluster + `","ksqlServiceId":"brooklet_","serverStatus":"RUNNING","brookletVersion":"test"}}`
		s.want("/info", "", "", info)
		s.want("/", "text/html, */*;q=0.1", "", info)
		id := `{"id":"","scope":{"clusters":{"kafka-cluster":"` + cluster + `","ksql-cluster":"brooklet_"},"path":[]}}`
		s.want("/v1/metadata/id", "", "", id)
		s.want("/v1/metadata", "", "", `{"clusterId":`+id+`,"version":"8.5.0"}`)
		s.want("/healthcheck", "", "", `{"details":{"commandRunner":{"isHealthy":true},"kafka":{"isHealthy":true},"metastore":{"isHealthy":true}},"isHealthy":true,"serverState":"READY"}`)
		s.want("/is_valid_property/auto.offset.reset", "", "", "true")
		s.wantError("/is_valid_property/nope", "", "", 40000, "unknown property")
		s.wantError("/info", "text/html", "", 40600, "application/json")

		s.exec(orders)
		s.want("/status", "", "", "{\"commandStatuses\":{\"stream/`ORDERS`/create\":\"SUCCESS\"}}")
		s.want("/status/stream/%60ORDERS%60/create", "", "", `{"status":"SUCCESS","message":"Stream created","queryId":null}`)
		s.wantError("/status/stream/X/create", "", "", 40400, "no command")
		status, _ := s.call("/nowhere", "", "")
		equal(s, status, http.StatusNotFound)

		s.engine.Close()
		status, _ = s.call("/healthcheck", "", "")
		equal(s, status, http.StatusServiceUnavailable)
		s.wantError("/ksql", "", sql("SHOW STREAMS;"), 50303, "shutting down")
	})
}

// The expected entities leave out statementText and warnings, which the test checks for all.
func TestEntities(t *testing.T) {
	s := newServer(t, false)
	const integer, text = `{"type":"INTEGER","fields":null,"memberSchema":null}`, `{"type":"STRING","fields":null,"memberSchema":null}`
	const copyQuery = `{"id":"CSAS_COPY_0","queryString":"CREATE STREAM copy AS SELECT * FROM orders;","sinks":["COPY"],"sinkKafkaTopics":["COPY"],
		"queryType":"PERSISTENT","state":"RUNNING","statusCount":{"RUNNING":1}}`
	for _, c := range [][2]string{
		{orders, `{"@type":"currentStatus","commandId":"stream/` + "`ORDERS`" + `/create","commandSequenceNumber":0,
			"commandStatus":{"status":"SUCCESS","message":"Stream created","queryId":null}}`},
		{"CREATE STREAM copy AS SELECT * FROM orders;", `{"@type":"currentStatus","commandId":"stream/` + "`COPY`" + `/create","commandSequenceNumber":1,
			"commandStatus":{"status":"SUCCESS","message":"Created query with ID CSAS_COPY_0","queryId":"CSAS_COPY_0"}}`},
		{"CREATE STREAM IF NOT EXISTS copy AS SELECT * FROM orders;", `{"@type":"warning_entity","message":"The stream COPY exists already, so nothing was changed."}`},
		{"LIST TABLES;", `{"@type":"tables","tables":[]}`},
		{"SHOW TOPICS;", `{"@type":"kafka_topics","topics":[{"name":"COPY","replicaInfo":[1]},{"name":"orders","replicaInfo":[1]}]}`},
		{"SHOW QUERIES;", `{"@type":"queries","queries":[` + copyQuery + `]}`},
		{"DESCRIBE orders EXTENDED;", `{"@type":"sourceDescription","sourceDescription":{"name":"ORDERS","type":"STREAM","windowType":null,
			"fields":[{"name":"ID","schema":` + integer + `,"type":"KEY"},{"name":"ITEM","schema":` + text + `}],
			"readQueries":[` + copyQuery + `],"writeQueries":[],"keyFormat":"KAFKA","valueFormat":"JSON","topic":"orders","timestamp":"",
			"statement":"` + orders + `","extended":true,"partitions":1,"replication":1,
			"statistics":"total-messages: 0\nCSAS_COPY_0: read 0, written 0, dropped 0, failed expressions 0","errorStats":"",
			"queryOffsetSummaries":[],"sourceConstraints":["COPY"],"clusterStatistics":[],"clusterErrorStats":[]}}`},
		{"CREATE TYPE t AS MAP<STRING, DECIMAL(4, 2)>;", `{"@type":"currentStatus","commandId":"type/T/create","commandSequenceNumber":2,
			"commandStatus":{"status":"SUCCESS","message":"Registered the type T as MAP<STRING, DECIMAL(4, 2)>.","queryId":null}}`},
		{"SHOW TYPES;", `{"@type":"type_list","types":{"T":{"type":"MAP","fields":null,
			"memberSchema":{"type":"DECIMAL","fields":null,"memberSchema":null,"parameters":{"precision":4,"scale":2}}}}}`},
		{"SHOW VARIABLES;", `{"@type":"variables","variables":[]}`},
		{"ASSERT TOPIC orders;", `{"@type":"assert_topic","topicName":"orders","exists":true}`},
		{"ASSERT NOT EXISTS SCHEMA ID 3;", `{"@type":"assert_schema","subject":null,"id":3,"exists":false}`},
		{"PAUSE ALL;", `{"@type":"currentStatus","commandId":"pause/ALL/execute","commandSequenceNumber":3,
			"commandStatus":{"status":"SUCCESS","message":"Query paused.","queryId":null}}`},
	} {
		var got []map[string]any
		var want map[string]any
		equal(t, json.Unmarshal([]byte(s.exec(c[0])), &got), json.Unmarshal([]byte(c[1]), &want))
		want["statementText"], want["warnings"] = c[0], []any{}
		equal(t, got, []map[string]any{want})
	}
	equal(t, s.exec("SET 'auto.offset.reset'='latest'; DEFINE a='b'; INSERT INTO orders VALUES (1, 'a');"), "[]")
}

func TestPropertiesAndVariablesTravelWithTheRequest(t *testing.T) {
	s := newServer(t, false)
	s.exec(orders + "INSERT INTO orders VALUES (1, 'a');")
	s.want("/query-stream", "", "\ufeff"+`{"sql": "SELECT ${n} + id AS n FROM ${from};", "sessionVariables": {"n": 2, "FROM": "orders"}, "extra": []}`,
		`{"queryId":"…","columnNames":["N"],"columnTypes":["INTEGER"]}`+"\n[3]\n")
	s.wantError("/ksql", "", `{"ksql": "INSERT INTO orders VALUES (2, 'b');", "streamsProperties": {"ksql.insert.into.values.enabled": false}}`, 40001, "ksql.insert")
	s.exec("INSERT INTO orders VALUES (2, 'b');")
}

func TestErrors(t *testing.T) {
	overBothProtocols(t, func(s *server) {
		failure := s.wantError("/ksql", "", sql(orders+"\nDESCRIBE order;"), 40001, "2:10")
		equal(s, []any{failure.Type, failure.StatementText, failure.Entities}, []any{"statement_error", "DESCRIBE order;", rest.Entities{}})
		s.wantError("/ksql", "", sql("SELECT * FROM x;"), 40002, "/query")
		s.wantError("/query", "", sql("SHOW STREAMS;"), 40001, "/ksql")
		s.wantError("/ksql", "", sql("ASSERT TOPIC x TIMEOUT 0 SECONDS;"), 41700, "does not exist")
		equal(s, s.wantError("/ksql", "", sql("CREATE STREAM p (n INT) WITH (kafka_topic='p', partitions=1, value_format='JSON_SR');"), 40001, "JSON_SR").Unsupported, true)
		s.wantError("/ksql", "", `{"ksql": `, 40000, "JSON")
		s.wantError("/ksql", "", `{"sql": "SHOW STREAMS;"}`, 40000, `"ksql"`)
		s.wantError("/ksql", "", `{"ksql": "SHOW STREAMS;", "streamsProperties": {"nope": 1}}`, 40000, "nope")
		s.wantError("/ksql", "", `{"ksql": "SHOW STREAMS;", "streamsProperties": {"acks": {}}}`, 40000, "a string, a number")
		s.wantError("/ksql", "", sql(strings.Repeat(" ", rest.MaxBodyBytes)), 41300, "16 MiB")
		s.wantError("/close-query", "", `{"queryId": "nope"}`, 40000, "nope")
	})
}
