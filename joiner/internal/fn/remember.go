package fn

import (
	"sync"
	"sync/atomic"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// Remember wraps compile so that a text that comes again, as a constant pattern does
// for every row, is compiled once. The wrapper is safe for concurrent use.
func Remember[T any](compile func(string) (T, error)) func(row.Value) (T, error) {
	const most = 256
	type entry struct {
		source   string
		compiled T
		err      error
	}
	var (
		last atomic.Pointer[entry]
		mu   sync.Mutex
		seen = map[string]*entry{}
	)
	return func(source row.Value) (T, error) {
		e := last.Load()
		if e != nil && e.source == source.Text() {
			return e.compiled, e.err
		}
		mu.Lock()
		defer mu.Unlock()
		if e = seen[source.Text()]; e == nil {
			e = &entry{source: source.Clone().Text()}
			e.compiled, e.err = compile(e.source)
			if len(seen) == most {
				clear(seen)
			}
			seen[e.source] = e
		}
		last.Store(e)
		return e.compiled, e.err
	}
}

// withCompiled declares overloads of which one argument is a pattern, compiled before body runs.
func withCompiled[T any](signature string, at int, compile func(string) (T, error), body func(T, row.Row) (row.Value, error)) []Overload {
	return specialized(signature, func(*Call) Body { return compiling(at, compile, body) })
}

func compiling[T any](at int, compile func(string) (T, error), body func(T, row.Row) (row.Value, error)) Body {
	remembered := Remember(compile)
	return func(a row.Row) (row.Value, error) {
		compiled, err := remembered(a[at])
		if err != nil {
			return row.Value{}, err
		}
		return body(compiled, a)
	}
}
