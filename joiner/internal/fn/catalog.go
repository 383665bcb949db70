// Package fn holds the SQL functions: scalar, aggregate and table functions.
package fn

// Catalog is a set of functions. It never changes, and is safe for concurrent use.
type Catalog struct{}

// Builtins returns the catalogue of ksqlDB's functions.
func Builtins() *Catalog { return &Catalog{} }
