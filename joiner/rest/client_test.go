package rest_test

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func TestClient(t *testing.T) {
	s, ctx := newServer(t, false), t.Context()
	client := must(rest.NewClient(strings.TrimPrefix(s.url, "http://"), s.client))
	equal(t, must(client.Info(ctx)).BrookletVersion, "test")

	parts := joiner.Script{Name: "x.sql", Text: "DEFINE item = 'tea';\n" + orders + "\nINSERT INTO orders VALUES (1, '${item}');\n\nDESCRIBE nope;"}.Split()
	for _, part := range parts[:3] {
		must(client.Execute(ctx, part))
	}
	_, err := client.Execute(ctx, parts[3])
	if failure, ok := errors.AsType[*rest.Error](err); !ok || !strings.HasPrefix(failure.Message, "x.sql:5:10: ") {
		t.Errorf("got %v", err)
	}

	var types []string
	for _, entity := range must(client.Execute(ctx, joiner.Script{Text: `SHOW STREAMS; SHOW TABLES; SHOW TOPICS EXTENDED; SHOW QUERIES; SHOW QUERIES EXTENDED;
		EXPLAIN SELECT * FROM orders; DESCRIBE orders; DESCRIBE STREAMS; SHOW PROPERTIES; SHOW FUNCTIONS; DESCRIBE FUNCTION len; SHOW TYPES; SHOW VARIABLES;`})) {
		types = append(types, strings.TrimPrefix(fmt.Sprintf("%T", entity), "*rest."))
	}
	equal(t, types, strings.Fields(`Streams Tables Topics Queries QueryDescriptions Explanation Description Descriptions
		Properties FunctionNames FunctionDescription Types Variables`))

	rows := must(client.Query(ctx, joiner.Script{Text: "SELECT item, ARRAY[1.5] AS a FROM orders;"}))
	defer rows.Close()
	equal(t, rows.Columns, []rest.Column{{Name: "ITEM", Type: "STRING"}, {Name: "A", Type: "ARRAY<DECIMAL(2, 1)>"}})
	equal(t, fmt.Sprintf("%s", must(rows.Next()).Values), `["tea" [1.5]]`)
	_, err = rows.Next()
	equal(t, []any{errors.Is(err, io.EOF), rows.Final}, []any{true, "Query Completed"})

	printed := must(client.Query(ctx, joiner.Script{Text: "PRINT orders FROM BEGINNING;"}))
	defer printed.Close()
	equal(t, must(printed.Next()).Line, "Key format: KAFKA_INT")
}

func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestNodeClient(t *testing.T) {
	modules, s := testenv.NodeModules(t), newServer(t, true)
	command := exec.CommandContext(t.Context(), testenv.Tool(t, "node"), "testdata/ksqldb_client.js", must(url.Parse(s.url)).Port())
	command.Env = append(os.Environ(), "NODE_PATH="+modules)
	equal(t, run(t, command), "done\n")
}

func TestCurl(t *testing.T) {
	tool, s := testenv.Tool(t, "curl"), newServer(t, true)
	curl := func(path, body string, options ...string) string {
		return run(t, exec.CommandContext(t.Context(), tool, append(options, "-sS", "--fail-with-body", "--noproxy", "*", "--data-binary", body, s.url+path)...))
	}
	curl("/ksql", sql(orders+"CREATE TABLE counts AS SELECT id, COUNT(*) AS n FROM orders GROUP BY id;"))
	for _, protocol := range []string{"--http2", "--http2-prior-knowledge"} {
		equal(t, curl("/inserts-stream", "{\"target\": \"orders\"}\n{\"id\": 1, \"item\": \"tea\"}\n", protocol), `{"status":"ok","seq":0}`+"\n")
	}
	for _, protocol := range []string{"--http1.1", "--http2", "--http2-prior-knowledge"} {
		_, pulled, _ := strings.Cut(curl("/query", sql("SELECT n FROM counts WHERE id = 1;"), protocol), "\n")
		_, pushed, _ := strings.Cut(curl("/query-stream", sql("SELECT * FROM orders EMIT CHANGES LIMIT 1;"), protocol), "\n")
		equal(t, pulled+pushed, `{"row":{"columns":[2]}}]`+"\n"+`[1,"tea"]`+"\n")
	}
}
