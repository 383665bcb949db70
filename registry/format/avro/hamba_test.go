package avro

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// hamba/avro is archived with open advisories on its decoders, which the manual says cannot be reached.
func TestOnlyHambasWriterIsUsed(t *testing.T) {
	names, _ := filepath.Glob("*.go")
	var uses []string
	for _, name := range slices.DeleteFunc(names, regexp.MustCompile(`_test\.go$`).MatchString) {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		uses = append(uses, regexp.MustCompile(`(\w+ )?"github.com/hamba/.*|\bhamba\.\w+|\.WriteVal\b`).FindAllString(string(source), -1)...)
	}
	slices.Sort(uses)
	if uses = slices.Compact(uses); !slices.Equal(uses, []string{`hamba "github.com/hamba/avro/v2"`, "hamba.NewWriter", "hamba.Writer"}) {
		t.Errorf("the package uses %q", uses)
	}
}
