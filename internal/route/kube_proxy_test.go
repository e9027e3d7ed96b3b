package route

import (
	"testing"
	"time"
)

func TestSlowSyncsDoNotSpendABurst(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		burst int
		syncs []time.Duration
		spent bool
	}{
		"no burst":                      {1, []time.Duration{600 * ms}, true},
		"one quick sync":                {2, []time.Duration{80 * ms}, false},
		"one slow sync":                 {2, []time.Duration{970 * ms}, false},
		"two quick syncs":               {2, []time.Duration{80 * ms, 210 * ms}, true},
		"a slow sync, then a quick one": {2, []time.Duration{700 * ms, 850 * ms}, false},
		"a sync that was held back":     {2, []time.Duration{300 * ms, 630 * ms, 1600 * ms}, true},
	} {
		if got := burstIsSpent(c.burst, time.Second, c.syncs); got != c.spent {
			t.Errorf("%s: spent is %t", name, got)
		}
	}
}
