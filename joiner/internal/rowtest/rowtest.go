// Package rowtest reads a query's rows as lines of text, for tests to compare. It fails the test at any error.
package rowtest

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
)

// Read returns at least n rows, or with a negative n all of them, each as its values between bars.
func Read(ctx context.Context, t testing.TB, rows *joiner.Rows, n int) (lines []string) {
	t.Helper()
	for n < 0 || len(lines) < n {
		batch, err := rows.Next(ctx)
		if errors.Is(err, io.EOF) && n < 0 {
			break
		}
		if err != nil {
			t.Fatalf("after %q: %v", lines, err)
		}
		for _, r := range batch {
			var cells []string
			for i, v := range r.Values {
				cells = append(cells, string(value.AppendText(nil, v, rows.Columns[i].Type)))
			}
			if r.Tombstone {
				cells = append(cells, "deleted")
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
	}
	return lines
}

// Want reads rows to their end, and compares them in any order.
func Want(ctx context.Context, t testing.TB, rows *joiner.Rows, want ...string) {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(Read(ctx, t, rows, -1)))); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
