package expr

import (
	"fmt"

	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// maxRowBytes bounds what is computed for one row. Each call has its own limit, but a statement may hold thousands.
const maxRowBytes = 256 << 20

var errRowTooLarge = fmt.Errorf("the values computed for one row add up to more than the limit of %d MiB", maxRowBytes>>20)

// Begin turns to the next row.
func (env *Env) Begin(r row.Row) { env.Row, env.spent = r, 0 }

// Keep computes a value that is held until the row is done, and counts it against the row's limit.
func (env *Env) Keep(e *Expr) (row.Value, error) {
	if !e.Type.Kind.Sized() {
		return e.Eval(env)
	}
	if env.spent > maxRowBytes {
		return row.Value{}, errRowTooLarge
	}
	v, err := e.Eval(env)
	if env.spent = maxRowBytes - value.RoomAfter(maxRowBytes-env.spent, v); env.spent > maxRowBytes {
		return row.Value{}, errRowTooLarge
	}
	return v, err
}

// uncounted computes a value, and takes what that cost off the row's count again.
func (env *Env) uncounted(e *Expr) (row.Value, error) {
	const slack = 256
	before := env.spent
	v, err := e.Eval(env)
	if built := env.spent - before; built > slack && value.RoomAfter((built-slack)/4, v) > 0 {
		v = v.Clone() // as a small part of a large value, it would keep all of that in memory
	}
	env.spent = before
	return v, err
}

// counted has a node that builds text or a container count it against the row's limit.
func counted(e *Expr, node syntax.Expr) *Expr {
	switch node.(type) {
	case *syntax.Call, *syntax.Cast, *syntax.Binary, *syntax.Array, *syntax.Map, *syntax.Struct:
		if e.Type.Kind.Sized() && !e.constant && e.slot == 0 {
			outer := *e
			outer.Eval = func(env *Env) (row.Value, error) { return env.Keep(e) }
			return &outer
		}
	}
	return e
}
