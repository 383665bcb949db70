// Package words phrases what the messages of every layer have in common.
package words

import "fmt"

// Count returns a number with its noun: "1 row", "2 rows".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
