// Package lists has the two operations on slices that the standard library lacks. Neither changes its argument.
package lists

import "slices"

// Map returns what convert makes of each item. The result is never nil, so JSON shows it as a list.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Filter returns the items to keep, in their order.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
