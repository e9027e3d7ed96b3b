package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var drainBlocked = &Rule{
	ID: "drain-blocked",
	Remedy: "let the disruption budget allow one eviction: " +
		"set maxUnavailable to 1, or run more replicas than minAvailable",
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for _, fault := range c.Faults {
			if fault.DrainExpired != nil && len(fault.Refusals) > 0 {
				last := fault.Refusals[len(fault.Refusals)-1]
				refusals := count(int64(len(fault.Refusals)), "refused eviction")
				found(c.Pod(history.Destination(last.Pod)), fault.Start, fmt.Sprintf("the drain of %s gave up after %s and %s: %s",
					fault.Node, since(fault.Start, fault.DrainExpired.At), refusals, last.Detail))
			}
		}
	},
}
