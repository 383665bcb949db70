package shell

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/joiner/rest"
)

// tombstone stands for each value of a table's deleted row, as at ksqlDB's prompt.
const tombstone = `"<TOMBSTONE>"`

// printRows prints a query's rows until they end, and counts them.
func printRows(rows *rest.Rows, out render.Output) (count int, err error) {
	names := make([]string, len(rows.Columns))
	for i, column := range rows.Columns {
		names[i] = column.Name
	}
	w := out.Start(names...)
	err = forEach(rows, func(row rest.Row) error {
		if len(row.Values) != len(names) {
			return fmt.Errorf("the server sent a row of %d values for %d columns", len(row.Values), len(names))
		}
		for i := 0; row.Tombstone && i < len(names); i++ {
			if !rows.Columns[i].Key && string(row.Values[i]) == "null" {
				row.Values[i] = json.RawMessage(tombstone)
			}
		}
		count++
		return w.AddJSON(row.Values)
	})
	return count, cmp.Or(w.Close(), err)
}

// printLines prints the lines of a PRINT. JSON and CSV have them as one column.
func printLines(rows *rest.Rows, out render.Output) error {
	if out.Format == render.Table {
		return forEach(rows, func(row rest.Row) error {
			_, err := fmt.Fprintln(out.To, render.Line(row.Line))
			return err
		})
	}
	w := out.Start("line")
	err := forEach(rows, func(row rest.Row) error { return w.Add(row.Line) })
	return cmp.Or(w.Close(), err)
}

func forEach(rows *rest.Rows, visit func(rest.Row) error) error {
	for {
		row, err := rows.Next()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
}
