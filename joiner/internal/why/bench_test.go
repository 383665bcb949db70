package why_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/brooklet-dev/brooklet/joiner"
)

const benchCustomers, benchOrders = 100_000, 1_000_000

func loadedHarness(b *testing.B) *harness {
	h := newHarness(b)
	h.exec(ordersAndCustomers(4))
	h.fill("customers", 4, benchCustomers, 0, customer)
	h.fill("orders", 4, benchOrders, benchCustomers, func(i int) (string, string) {
		return fmt.Sprint("c", i*7919%(benchCustomers+5000)), fmt.Sprintf(`{"oid":"o%d"}`, i)
	})
	return h
}

// BenchmarkPlacementCheck runs one join with and without the check, in turns, and reports the ratio of their best times.
func BenchmarkPlacementCheck(b *testing.B) {
	h := loadedHarness(b)
	var best [2]time.Duration
	for b.Loop() {
		for i, setting := range []string{"SET 'brooklet.misplaced.keys'='keep';", "UNSET 'brooklet.misplaced.keys';"} {
			began := time.Now()
			h.exec(setting + enrich)
			h.settle()
			if took := time.Since(began); best[i] == 0 || took < best[i] {
				best[i] = took
			}
			h.exec("DROP STREAM enriched DELETE TOPIC;")
		}
	}
	b.ReportMetric(float64(best[1])/float64(best[0]), "checked/unchecked")
}

func BenchmarkWhy(b *testing.B) {
	h := loadedHarness(b)
	h.exec(enrich)
	h.settle()
	for name, question := range map[string]joiner.Question{"summary": {}, "key": {Key: "c17"}, "view": {All: true, Recent: 200, Search: 20_000}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				h.why("enriched", question)
			}
		})
	}
}
