package backtrack

import (
	"time"

	"golang.org/x/sys/windows"
)

// processorTime returns how long the whole process has run, which is at least as long as the calling thread has.
func processorTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // a process may always ask about itself
	return time.Duration(int64(user.HighDateTime)<<32|int64(user.LowDateTime)) * 100
}
