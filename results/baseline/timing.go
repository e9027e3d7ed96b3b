package baseline

import (
	"cmp"
	"slices"

	"kindsoak/results"
	"kindsoak/results/history"
)

func timingOf(fault results.Fault) history.Timing { return cmp.Or(fault.Timing, history.Random) }

func (c Cell) aimedOnly() bool {
	return !slices.ContainsFunc(c.Faults, func(fault results.Fault) bool { return timingOf(fault) == history.Random })
}

// complete fills in what format 1, or a program written for it, leaves out.
func (c Cell) complete() Cell {
	counted := 0
	for _, faults := range c.Runs {
		counted += faults
	}
	if counted != len(c.Faults) {
		c.Runs = []int{len(c.Faults)}
	}
	c.Faults = slices.Clone(c.Faults)
	for i, fault := range c.Faults {
		c.Faults[i].Timing = timingOf(fault)
	}
	if c.FindingsByTiming == nil {
		timing := history.Random
		if c.aimedOnly() {
			timing = history.Worst
		}
		c.FindingsByTiming = map[history.Timing]map[history.FindingID]int{}
		for id, faults := range c.Findings {
			c.countFinding(timing, id, faults)
		}
	}
	return c
}

// Timed returns the cell with only the faults of one timing, and without those that missed their moment.
// Requests are not counted by fault, so each fault is given an even share.
func (c Cell) Timed(timing history.Timing) Cell {
	c = c.complete()
	part := Cell{
		CellID:     c.CellID,
		Seeds:      c.Seeds,
		Conditions: c.Conditions,
		Modes:      c.Modes,
		Findings:   c.FindingsByTiming[timing],
	}
	rest := c.Faults
	for _, length := range c.Runs {
		before := len(part.Faults)
		for _, fault := range rest[:length] {
			if fault.Timing == timing && !fault.Missed {
				part.Faults = append(part.Faults, fault)
			}
		}
		if kept := len(part.Faults) - before; kept > 0 {
			part.Runs = append(part.Runs, kept)
		}
		rest = rest[length:]
	}
	if kept, all := int64(len(part.Faults)), int64(len(c.Faults)); kept < all {
		part.Modes = map[history.Mode]Traffic{}
		for mode, traffic := range c.Modes {
			part.Modes[mode] = trafficOf(results.Counts{
				Requests: traffic.Requests * kept / all,
				Failed:   part.failed(mode),
				Replayed: traffic.Replayed * kept / all,
			})
		}
	}
	return part
}
