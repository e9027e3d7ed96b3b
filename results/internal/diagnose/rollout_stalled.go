package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// RolloutStalled is the rule's ID.
const RolloutStalled history.FindingID = "rollout-stalled"

var rolloutStalled = &Rule{
	ID:     RolloutStalled,
	Remedy: "find out from the fault's timeline why the new pod is not ready; if it is only slow, raise faults.deadline",
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for _, fault := range c.Faults {
			if expired := fault.SettleExpired; expired != nil {
				waited := since(fault.Start, expired.At)
				found(nil, fault.Start, fmt.Sprintf("%s after the %s began, %s", waited, fault.Kind, expired.Detail))
			}
		}
	},
}
