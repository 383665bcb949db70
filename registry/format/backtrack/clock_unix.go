//go:build unix

package backtrack

import (
	"time"

	"golang.org/x/sys/unix"
)

// processorTime returns how long the calling thread has run or, in a sandbox that does not tell, the wall clock.
func processorTime() time.Duration {
	var spent unix.Timespec
	if unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &spent) != nil {
		return time.Duration(time.Now().UnixNano())
	}
	return time.Duration(spent.Nano())
}
