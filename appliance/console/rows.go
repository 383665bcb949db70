package console

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// A page gets a query's rows once a beat. Of one beat's rows, it gets only the last rowsPerBeat.
const (
	beat        = 250 * time.Millisecond
	rowsPerBeat = 1000
)

// events is a reply of JSON lines, each sent at once.
type events struct{ w http.ResponseWriter }

func newEvents(w http.ResponseWriter) events {
	w.Header().Set("Content-Type", "application/x-ndjson")
	return events{w}
}

// send ignores a page that has gone: that ends the request's context.
func (e events) send(event any) {
	_ = json.NewEncoder(e.w).Encode(event)
	_ = http.NewResponseController(e.w).Flush()
}

func sendRows(ctx context.Context, sql string, rows *joiner.Rows, out events) error {
	columns := []object{}
	for _, column := range rows.Columns {
		columns = append(columns, object{"name": column.Name, "type": column.Type.String()})
	}
	out.send(object{"query": object{"statement": sql, "columns": columns}})
	for {
		latest, count, err := collect(ctx, rows)
		if count > 0 {
			shown := make([]object, len(latest))
			for i, r := range latest {
				shown[i] = object{"cells": cells(rows.Columns, r.Values), "deleted": r.Tombstone}
			}
			out.send(object{"rows": object{"latest": shown, "count": count}})
		}
		if errors.Is(err, io.EOF) {
			out.send(object{"end": true})
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// collect takes rows for one beat, or to their end. It returns the last of them, and how many there were.
func collect(ctx context.Context, rows *joiner.Rows) (latest []joiner.Row, count int, err error) {
	during, cancel := context.WithTimeout(ctx, beat)
	defer cancel()
	for err == nil && during.Err() == nil {
		var batch []joiner.Row
		batch, err = rows.Next(during)
		latest, count = append(latest, batch[max(len(batch)-rowsPerBeat, 0):]...), count+len(batch)
		latest = latest[max(len(latest)-rowsPerBeat, 0):]
	}
	if err == nil || during.Err() != nil && errors.Is(err, during.Err()) {
		err = ctx.Err()
	}
	return latest, count, err
}

// cells returns a row's values as text, with nil for NULL. A number as JSON could lose digits in the page.
func cells(columns []joiner.Column, values row.Row) []*string {
	texts := make([]*string, len(values))
	for i, v := range values {
		switch {
		case v.IsNull():
		case v.Kind() == row.String:
			texts[i] = new(shorten(v.Text()))
		default:
			texts[i] = new(shorten(string(rest.AppendValue(nil, columns[i].Type, v))))
		}
	}
	return texts
}
