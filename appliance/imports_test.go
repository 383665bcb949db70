package appliance_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/brooklet-dev/brooklet/"

func TestImportsRunOneWay(t *testing.T) {
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layers := []string{"storage", "registry", "joiner", "appliance", "fixtures", "cmd"}
	layer := func(path string) int {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, module), "/")
		return slices.Index(layers, top)
	}
	// What a package must not link, even through others.
	unlinked := map[string][]string{
		"joiner":   {"pkg/kfake", module + "registry/rest", "protocompile"},
		"fixtures": {"cobra", "protocompile", "appliance/console", "appliance/sqltest"},
	}
	// The only packages that may import a library themselves.
	importers := map[string]string{
		"pkg/kfake": "storage/broker", "hamba/avro": "registry/format/avro",
		"protocompile": "registry/format/protobuf", "santhosh-tekuri": "registry/format/jsonschema", "cobra": "cmd",
		"appliance/lessons": "cmd",
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	if len(lines) < 20 {
		t.Fatalf("go list found only %d packages", len(lines))
	}
	for _, line := range lines {
		fields := strings.Split(line, "|")
		name, imports, deps := strings.TrimPrefix(fields[0], module), fields[1], fields[2]
		if layer(name) < 0 {
			t.Errorf("%s is outside the six top folders", name)
		}
		for imported := range strings.FieldsSeq(imports) {
			if strings.HasPrefix(imported, module) && layer(imported) > layer(name) {
				t.Errorf("%s imports %s, which is above it", name, imported)
			}
		}
		for _, library := range unlinked[name] {
			if strings.Contains(deps, library) {
				t.Errorf("%s links %s", name, library)
			}
		}
		for library, owner := range importers {
			if strings.Contains(imports, library) && !strings.HasPrefix(name, owner) {
				t.Errorf("%s imports %s, which belongs to %s", name, library, owner)
			}
		}
		if name == "joiner/internal/op" && strings.Contains(imports, "franz-go") {
			t.Error("operators must not see Kafka")
		}
	}
}
