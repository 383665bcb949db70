package avro

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func parseNew(text string) (*schema, error) {
	return parseSource(format.Source{Text: text}, format.ParseOptions{Validate: true})
}

func mustParse(t testing.TB, text string) *schema {
	t.Helper()
	s, err := parseNew(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

func readShared(t *testing.T, name string, into any) {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "conformance/registry/"+name))
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// verdict is "ok", or the first problem's kind and path. Java has no path where it gives up.
func verdict(problems []format.Problem) string {
	for _, p := range problems {
		if p.Kind == incompatible {
			return incompatible
		}
	}
	if len(problems) == 0 {
		return "ok"
	}
	return problems[0].Kind + " " + problems[0].Path
}

func TestSchemasAreAcceptedAndStoredAsInJava(t *testing.T) {
	var cases []struct {
		Name, Schema, Stored string
		Valid                bool
	}
	readShared(t, "avro-parse.json", &cases)
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases {
		s, err := parseNew(c.Schema)
		if (err == nil) != c.Valid {
			t.Errorf("%s: error %v, want valid=%v", c.Name, err, c.Valid)
		} else if err == nil && s.Text() != c.Stored {
			t.Errorf("%s:\n got %s\nwant %s", c.Name, s.Text(), c.Stored)
		}
	}
}

func TestPairsGetJavasVerdict(t *testing.T) {
	var pairs struct {
		Schemas  []string
		Verdicts [][]string
	}
	readShared(t, "avro-pairs.json", &pairs)
	if len(pairs.Verdicts) == 0 {
		t.Fatal("no cases")
	}
	for r, verdicts := range pairs.Verdicts {
		for w, want := range verdicts {
			reader, writer := mustParse(t, pairs.Schemas[r]), mustParse(t, pairs.Schemas[w])
			problems := reader.CanRead(writer, format.CompareOptions{})
			if got := verdict(problems); got != want {
				t.Errorf("%s reading %s: %s, want %s", reader.Text(), writer.Text(), got, want)
			}
			for _, p := range problems {
				if p.Rule == "" || p.Fix == "" || p.Example == "" && p.Kind != incompatible {
					t.Errorf("%s reading %s: %+v lacks a rule, fix or example", reader.Text(), writer.Text(), p)
				}
			}
		}
	}
}
