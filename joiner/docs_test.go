package joiner_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner"
)

func TestTheManualsPropertiesAreCurrent(t *testing.T) {
	h, page := newHarness(t), string(must(os.ReadFile("../docs/sql.md")))
	h.exec("UNSET 'auto.offset.reset';")
	for _, p := range h.exec("SHOW PROPERTIES;").(joiner.PropertyList).Properties {
		fallback := "`" + p.Value + "`"
		if p.Value == "" {
			fallback = "unset"
		}
		if !regexp.MustCompile(regexp.QuoteMeta("`"+p.Name+"`") + ".*" + regexp.QuoteMeta("| "+fallback+" | "+p.Doc)).MatchString(page) {
			t.Errorf("docs/sql.md lacks the row: | `%s` | %s | %s |", p.Name, fallback, p.Doc)
		}
	}
}
