package rest

import (
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Present returns the entities that /ksql would reply with, for a caller that holds the engine itself.
func Present(host string, results ...joiner.Result) Entities {
	return presenter{host}.entities(results)
}

// AppendValue appends a value as JSON, the way that a query's reply spells it.
func AppendValue(dst []byte, t row.Type, v row.Value) []byte {
	return jsonrow.AppendValue(dst, t, timesAsText(v))
}
