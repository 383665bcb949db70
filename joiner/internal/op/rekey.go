package op

import (
	"fmt"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
)

// WatchRekey raises a finding for the first tombstone whose new key cannot be computed.
func WatchRekey(c *Context, oldKey []*expr.Expr, next Operator) Operator {
	raised := false
	return Func(func(e *Event) error {
		if e.Change != Delete || raised {
			return next.Push(e)
		}
		var texts []string
		for _, column := range oldKey {
			if v := c.eval(column, e.Row); !v.IsNull() {
				texts = append(texts, string(value.AppendText(nil, v, column.Type)))
			}
		}
		if raised = len(texts) > 0; raised {
			c.Report(Fault{Kind: Finding, Cause: CauseRekeyedDelete, Message: fmt.Sprintf(
				"a deletion of %.100q was lost at PARTITION BY, as it is in ksqlDB: a tombstone has no value to compute the new key from, "+
					"so a table over the result keeps the row. Read the topic as a table and GROUP BY the new key, or have the producer mark deletions in a column",
				strings.Join(texts, ", "))})
		}
		return next.Push(e)
	})
}
