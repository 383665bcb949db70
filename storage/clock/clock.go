// Package clock keeps records apart in time, since queries merge their inputs by whole milliseconds.
package clock

import "time"

// Outwait returns once the wall clock no longer shows this epoch millisecond. One sleep is not enough: on Windows the clock moves in steps of up to 16 ms.
func Outwait(millis int64) {
	for now := time.Now(); now.UnixMilli() == millis; now = time.Now() {
		time.Sleep(time.UnixMilli(millis + 1).Sub(now))
	}
}
