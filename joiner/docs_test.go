package joiner_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner"
)

func TestTheManualsExamplesRunAndItsPropertiesAreCurrent(t *testing.T) {
	h, page := newHarness(t), string(must(os.ReadFile("../docs/sql.md")))
	examples := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(strings.ReplaceAll(page, "\r", ""), -1)
	equal(t, h.runScript(joiner.Script{Text: examples[0][1]}), []string{"7|Kim|12.50"})
	equal(t, h.runScript(joiner.Script{Text: examples[1][1]}), nil)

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
