package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// busyGarbage is what may pile up while collections come less than busyInterval apart.
	busyGarbage  = 32 << 20
	busyInterval = 250 * time.Millisecond
	// smallestHeap is Go's least heap goal at 100%, which it scales by the percentage.
	smallestHeap = 4 << 20
)

// paceCollector lets garbage grow with what a collection costs, which is the heap that holds
// pointers. Go's default lets it grow with the whole heap: that doubles state and logs, which
// are bare bytes, and collects a small heap hundreds of times a second.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	var afterCollection func(previous time.Time)
	await := func() { runtime.AddCleanup(new(*byte), afterCollection, time.Now()) }
	afterCollection = func(previous time.Time) {
		metrics.Read(samples)
		debug.SetGCPercent(garbagePercent(samples[0].Value.Uint64(), samples[1].Value.Uint64(), time.Since(previous) < busyInterval))
		await()
	}
	await()
}

func garbagePercent(live, scanned uint64, busy bool) int {
	garbage := max(scanned, live/8, min(live, busyGarbage))
	if busy {
		garbage = max(garbage, busyGarbage)
	}
	return int(100 * max(garbage, smallestHeap) / max(live, smallestHeap))
}
