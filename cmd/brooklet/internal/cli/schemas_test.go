package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/appliance"
)

// schemasDesk is a folder of schema files and a running registry.
type schemasDesk struct {
	*testing.T
	input string
}

func newSchemasDesk(t *testing.T) *schemasDesk {
	const order = `{"type": "record", "name": "Order", "fields": [{"name": "city", "type": "City"}`
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"city.avsc":          `{"type": "enum", "name": "City", "symbols": ["SEOUL"]}`,
		"order.avsc":         order + `]}`,
		"optional.avsc":      order + `, {"name": "n", "type": "int", "default": 0}]}`,
		"required.avsc":      order + `, {"name": "n", "type": "int"}]}`,
		"broken.avsc":        order,
		"open.json":          `{"type": "object"}`,
		"wider.json":         `{"type": "object", "properties": {"a": {"type": "string"}}}`,
		"dir/주문-value.proto": `syntax = "proto3"; import "lib/m.proto"; message P { M m = 1; }`,
		"dir/lib/m.proto":    `syntax = "proto3"; message M {}`,
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	d := &schemasDesk{T: t}
	d.newRegistry()
	return d
}

func (d *schemasDesk) newRegistry() {
	a, err := appliance.Start(appliance.Config{Languages: languages()})
	if err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() { a.Close() })
	d.Setenv("BROOKLET_REGISTRY_URL", a.RegistryURL())
}

// expect runs `brooklet schemas` and returns its stdout. That, with the error if there is
// to be one, must contain each of parts.
func (d *schemasDesk) expect(succeeds bool, args string, parts ...string) string {
	d.Helper()
	var stdout bytes.Buffer
	root := newRoot()
	root.SetArgs(strings.Fields("schemas " + args))
	root.SetIn(strings.NewReader(d.input))
	root.SetOut(&stdout)
	root.SetErr(d.Output())
	err := root.ExecuteContext(d.Context())
	got := stdout.String()
	if (err == nil) != succeeds {
		d.Fatalf("%s: error %v, after:\n%s", args, err, got)
	} else if err != nil {
		got += err.Error()
	}
	for _, part := range parts {
		if !strings.Contains(got, part) {
			d.Errorf("%s: want %q in:\n%s", args, part, got)
		}
	}
	return stdout.String()
}

func TestSchemasEverydayWork(t *testing.T) {
	d := newSchemasDesk(t)
	d.expect(true, "register orders-value order.avsc", "city: version 1, id 1\norders-value: version 1, id 2\n")
	d.expect(false, "register orders-value required.avsc", "required.avsc: the schema is incompatible with version 1 under BACKWARD", "fix:", "example:", "upgrade producers first")
	d.expect(true, "diff orders-value optional.avsc", "--- orders-value version 1\n+++ optional.avsc\n", `+      "default": 0`)
	d.expect(false, "diff orders-value", "no version before latest")
	d.expect(true, "register orders-value optional.avsc --reference City=city@1 -o json", `"version":2,"id":3`)
	d.expect(true, "diff orders-value", "--- orders-value version 1\n+++ orders-value version 2\n")
	if out := d.expect(true, "diff orders-value 1 order.avsc"); out != "" {
		t.Errorf("a file differs from its own version:\n%s", out)
	}
	d.expect(true, "register dir", "lib/m.proto: version 1, id 4\n주문-value: version 1, id 5\n")
	d.expect(true, "register open.json", "open: version 1")
	d.expect(true, "list", "SUBJECT       VERSION      ID  TYPE\n", "orders-value        2       3  AVRO\n", "주문-value          1       5  PROTOBUF\n")
	d.expect(true, "get lib/m.proto", "message M {")
	d.expect(true, "get --id 1", "{\n  \"type\": \"enum\",\n")
	d.expect(true, "get orders-value 1 --output json", `"references":[{"name":"City","subject":"city","version":1}]`)
	d.expect(false, "get order", "Subject 'order' not found", "schemas list")
	d.expect(false, "get orders-value first", "no version")

	d.expect(true, "config orders-value --set-level full", "FULL\n")
	d.expect(true, "config", "BACKWARD\n")
	d.expect(false, "config --set-level sideways", "FULL_TRANSITIVE")
	for range 2 {
		d.expect(true, "config orders-value --reset", "BACKWARD\n")
	}

	d.expect(false, "delete city", "orders-value")
	d.expect(true, "delete orders-value latest", "soft-deleted versions [2]")
	d.expect(false, "delete orders-value --permanent", "without --permanent first")
	d.expect(true, "delete orders-value")
	d.expect(true, "list --deleted", "3  AVRO (deleted)")
	d.expect(true, "list orders-value --deleted", "2  AVRO (deleted)", "3  AVRO (deleted)")

	d.input = d.expect(true, "export")
	d.newRegistry()
	d.expect(false, "import open.json", "open.json: this is no export")
	d.expect(true, "import -", "versions imported: 6")
	d.expect(true, "export", d.input)
	d.expect(true, "delete orders-value --permanent", "removed versions [1 2]")
}

func TestAnExportCannotDriveATerminal(t *testing.T) {
	d := newSchemasDesk(t)
	d.input = "{\"type\": \"fixed\", \"name\": \"F\", \"size\": 1, \"doc\": \"\u009b2J\u202e\"}"
	d.expect(true, "register s -")
	d.input = d.expect(true, "export", `\u009b2J\u202e`)
	d.newRegistry()
	d.expect(true, "import -")
	d.expect(true, "export", d.input)
}

func TestSchemasCheckNeedsNoServer(t *testing.T) {
	d := newSchemasDesk(t)
	t.Setenv("BROOKLET_REGISTRY_URL", "http://127.0.0.1:0")
	d.expect(false, "list", "does not answer", "brooklet serve")

	d.expect(true, "check order.avsc optional.avsc --level full", "optional.avsc is compatible under FULL")
	d.expect(false, "check order.avsc required.avsc", "required.avsc is incompatible with order.avsc under BACKWARD", "READER_FIELD_MISSING_DEFAULT_VALUE at /fields/1")
	d.expect(true, "check order.avsc required.avsc --level FORWARD")
	d.expect(true, "check order.avsc optional.avsc required.avsc")
	d.expect(false, "check order.avsc optional.avsc required.avsc --level BACKWARD_TRANSITIVE -o json", `"compatible":false,"oldFile":"order.avsc"`)
	d.expect(true, "check optional.avsc order.avsc optional.avsc required.avsc")
	d.expect(false, "check open.json wider.json", "PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL")
	d.expect(true, "check open.json wider.json --lenient")
	d.expect(true, "check dir/주문-value.proto dir/주문-value.proto")
	d.expect(false, "check order.avsc open.json", "different schema type")
	d.expect(false, "check order.avsc broken.avsc", "broken.avsc: Invalid schema")
	d.expect(false, "check order.avsc missing.avsc", "missing.avsc")
	d.expect(false, "check order.avsc order.avsc --level sideways", "Invalid compatibility level")
	d.expect(false, "check order.avsc", "usage: brooklet schemas check OLD... NEW")
	d.input = `{"type": "enum", "name": "City", "symbols": ["SEOUL", "BUSAN"]}`
	d.expect(false, "check - city.avsc", "MISSING_ENUM_SYMBOLS")
}
