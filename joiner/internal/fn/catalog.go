// Package fn holds the SQL functions: scalar, aggregate and table functions.
//
// A function is one declaration. It feeds overload resolution, DESCRIBE FUNCTION,
// completion and docs/functions.md, and its examples run as tests. A call is resolved
// once, when its statement is planned; what it binds is shared by tasks and is safe
// for concurrent use.
package fn

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Kind says where a function may be called.
type Kind string

// The kinds of function, as SHOW FUNCTIONS names them.
const (
	Unknown     Kind = ""
	Scalar      Kind = "SCALAR"
	Aggregating Kind = "AGGREGATE"
	Table       Kind = "TABLE"
)

// Func declares a function.
type Func struct {
	Name      string // upper case
	Kind      Kind
	Category  string
	Doc       string
	Examples  []Example
	Overloads []Overload
}

// Example is a call and its result as text. An aggregate's example goes on with
// "over" and the rows that it reads, whose columns are x and y.
type Example struct{ SQL, Result string }

// Catalog is a set of functions. It never changes, and is safe for concurrent use.
type Catalog struct{ added map[string]*Func }

// Builtins returns the catalogue of ksqlDB's functions.
func Builtins() *Catalog { return &Catalog{} }

// builtins is built at the first call of any function, so that starting costs nothing.
var builtins = sync.OnceValue(func() map[string]*Func {
	byName := map[string]*Func{}
	for _, family := range []struct {
		kind     Kind
		category string
		funcs    []Func
	}{
		{Scalar, "STRING", slices.Concat(stringFuncs(), maskFuncs(), encodingFuncs())},
		{Scalar, "REGULAR EXPRESSION", regexpFuncs()},
		{Scalar, "MATHEMATICAL", mathFuncs()},
		{Scalar, "DATE / TIME", slices.Concat(timeFuncs(), timeTextFuncs())},
		{Scalar, "ARRAY", arrayFuncs()},
		{Scalar, "MAP", mapFuncs()},
		{Scalar, "LAMBDA", lambdaFuncs()},
		{Scalar, "JSON", jsonFuncs()},
		{Scalar, "URL", urlFuncs()},
		{Scalar, "CONDITIONAL", conditionalFuncs()},
		{Aggregating, "AGGREGATE", slices.Concat(numberAggregates(), pickAggregates(), collectAggregates())},
		{Table, "TABLE", tableFuncs()},
	} {
		for i := range family.funcs {
			f := &family.funcs[i]
			f.Kind, f.Category = family.kind, family.category
			byName[f.Name] = f
		}
	}
	return byName
})

// With returns a catalogue that also has funcs. It refuses a name that is taken.
func (c *Catalog) With(funcs ...*Func) (*Catalog, error) {
	extended := &Catalog{added: map[string]*Func{}}
	maps.Copy(extended.added, c.added)
	for _, f := range funcs {
		if _, taken := extended.Lookup(f.Name); taken {
			return nil, fmt.Errorf("there is already a function %s: choose another name", f.Name)
		}
		extended.added[f.Name] = f
	}
	return extended, nil
}

// Lookup returns the function of a name in any case. The caller must not change it.
func (c *Catalog) Lookup(name string) (*Func, bool) {
	name = strings.ToUpper(name)
	f, ok := c.added[name]
	if !ok {
		f, ok = builtins()[name]
	}
	return f, ok
}

// Kind returns the kind of the function of a name, or Unknown.
func (c *Catalog) Kind(name string) Kind {
	if f, ok := c.Lookup(name); ok {
		return f.Kind
	}
	return Unknown
}

// Names returns the name of every function, in order.
func (c *Catalog) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(builtins())), maps.Keys(c.added))
	slices.Sort(names)
	return names
}

// All returns every function, in order of name.
func (c *Catalog) All() []*Func {
	var all []*Func
	for _, name := range c.Names() {
		f, _ := c.Lookup(name)
		all = append(all, f)
	}
	return all
}
