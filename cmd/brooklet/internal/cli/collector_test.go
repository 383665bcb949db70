package cli

import "testing"

func TestGarbageFollowsTheCostOfCollecting(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		live, scanned uint64
		busy          bool
		want          int
	}{
		"idle and small":   {2 * mib, mib, false, 100},
		"busy and small":   {8 * mib, 4 * mib, true, 400},
		"large state":      {1000 * mib, 20 * mib, true, 12},
		"full of pointers": {500 * mib, 500 * mib, false, 100},
	} {
		if got := garbagePercent(c.live, c.scanned, c.busy); got != c.want {
			t.Errorf("%s: %d%%, want %d%%", name, got, c.want)
		}
	}
}
