// Package udf declares SQL functions in Go, in place of ksqlDB's Java UDFs and UDAFs.
//
// A function's SQL types come from its Go types:
//
//	bool         BOOLEAN      []byte        BYTES
//	int32        INT          time.Time     TIMESTAMP
//	int64, int   BIGINT       []T           ARRAY
//	float64      DOUBLE       map[string]T  MAP
//	string       STRING       a struct      STRUCT
//
// A struct's fields must be exported. Each is named in upper case, or exactly as its
// `sql:"name"` tag says. A nil pointer, slice or map is NULL.
//
// Functions are called from several goroutines at once, and may run again for the same
// record after a crash. They own the values that they are given.
package udf

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Func is a declared function. A fault in the declaration is reported by whatever it is given to.
type Func struct {
	declared fn.Func
	err      error
}

// Catalog returns the built-in functions and funcs. It is for the engine.
func Catalog(funcs ...Func) (*fn.Catalog, error) {
	declared := make([]*fn.Func, len(funcs))
	for i, f := range funcs {
		node, _ := syntax.ParseExpr(f.declared.Name + "()")
		if call, ok := node.(*syntax.Call); !ok || call.Name != f.declared.Name {
			return nil, fmt.Errorf("%q cannot name a function: use letters, digits and _, and no reserved word", f.declared.Name)
		}
		if f.err != nil {
			return nil, fmt.Errorf("function %s: %w", f.declared.Name, f.err)
		}
		declared[i] = &f.declared
	}
	return fn.Builtins().With(declared...)
}

func declare(name, doc string, kind fn.Kind) Func {
	return Func{declared: fn.Func{Name: strings.ToUpper(name), Doc: doc, Kind: kind, Category: "OTHER"}}
}

// Scalar declares a function of one row. Each of overloads is a Go function, which may
// be variadic, and returns a value or a value and an error.
//
// A NULL argument makes the result NULL, unless its parameter is a pointer. An error or
// a panic is an error of that row: it is logged, the result is NULL and the query goes on.
func Scalar(name, doc string, overloads ...any) Func {
	f := declare(name, doc, fn.Scalar)
	if len(overloads) == 0 {
		f.err = errors.New("give it a Go function")
	}
	for _, function := range overloads {
		overload, err := scalarOverload(reflect.ValueOf(function))
		f.declared.Overloads, f.err = append(f.declared.Overloads, overload), errors.Join(f.err, err)
	}
	return f
}

func scalarOverload(function reflect.Value) (o fn.Overload, err error) {
	if function.Kind() != reflect.Func || function.IsNil() {
		return o, fmt.Errorf("%v is not a Go function", function)
	}
	t := function.Type()
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != reflect.TypeFor[error]()) {
		return o, fmt.Errorf("%s must return a value, or a value and an error", t)
	}
	result, err := mappingOf(t.Out(0), nil)
	if err != nil {
		return o, err
	}
	params := make([]mapping, t.NumIn())
	for i := range params {
		in, variadic := t.In(i), t.IsVariadic() && i == len(params)-1
		if variadic {
			in = in.Elem()
		}
		if params[i], err = mappingOf(in, nil); err != nil {
			return o, err
		}
		o.Params = append(o.Params, params[i].param(fmt.Sprint("arg", i+1), variadic))
	}
	o.Result = fn.PatternOf(result.sql)
	o.Bind = func(c *fn.Call) error {
		c.Body = func(args row.Row) (_ row.Value, err error) {
			defer catch(&err)
			in := make([]reflect.Value, len(args))
			for i, arg := range args {
				if in[i], err = params[min(i, len(params)-1)].toGo(arg); err != nil {
					return row.Value{}, err
				}
			}
			out := function.Call(in)
			if len(out) == 2 && !out[1].IsNil() {
				return row.Value{}, out[1].Interface().(error)
			}
			return result.toSQL(out[0]), nil
		}
		return nil
	}
	return o, nil
}

func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Go function panicked: %v", cause)
	}
}
