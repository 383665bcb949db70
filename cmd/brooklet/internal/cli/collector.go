package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	usualGarbage = 48 << 20
	// objectGarbage is the garbage that pays for visiting one live object.
	objectGarbage = 256
	// smallestHeap is Go's least heap goal at 100%, which it scales by the percentage.
	smallestHeap = 4 << 20
	// A process is busy after busyStreak collections, each within busyInterval of the last. Starting up takes fewer.
	busyStreak   = 24
	busyInterval = 2 * time.Second
)

// paceCollector lets garbage grow with what a collection costs. Go's default lets it grow with the
// whole heap: that doubles state and logs, which are bare bytes, and collects a small heap
// hundreds of times a second.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/objects:objects"}}
	var streak int
	var afterCollection func(previous time.Time)
	await := func() { runtime.AddCleanup(new(*byte), afterCollection, time.Now()) }
	afterCollection = func(previous time.Time) {
		if streak++; time.Since(previous) > busyInterval {
			streak = 0
		}
		metrics.Read(samples)
		debug.SetGCPercent(garbagePercent(samples[0].Value.Uint64(), samples[1].Value.Uint64(), streak >= busyStreak))
		await()
	}
	await()
	go releaseWhenIdle()
}

// releaseWhenIdle gives the garbage of a burst of work back to the system, which Go does only after minutes.
func releaseWhenIdle() {
	const interval, idleBytes, burstBytes = 3 * time.Second, 1 << 20, 16 << 20
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var released, before uint64
	for range time.Tick(interval) {
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-before < idleBytes && now-released > burstBytes {
			debug.FreeOSMemory()
			released = now
		}
		before = now
	}
}

func garbagePercent(live, objects uint64, busy bool) int {
	garbage := min(max(usualGarbage, live/8, objects*objectGarbage), live)
	if busy {
		garbage = max(garbage, usualGarbage)
	}
	return int(100 * max(garbage, smallestHeap) / max(live, smallestHeap))
}
