package cli

import "testing"

func TestGarbageFollowsTheCostOfCollecting(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		live, objects uint64
		busy          bool
		want          int
	}{
		"idle and small": {2 * mib, 10_000, false, 100},
		"busy and small": {8 * mib, 50_000, true, 600},
		"large state":    {1000 * mib, 50_000, true, 12},
		"many objects":   {500 * mib, 5_000_000, false, 100},
	} {
		if got := garbagePercent(c.live, c.objects, c.busy); got != c.want {
			t.Errorf("%s: %d%%, want %d%%", name, got, c.want)
		}
	}
}
