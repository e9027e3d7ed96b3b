package baseline

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"kindsoak/results/history"
)

// check finds what a bad merge or a hand's edit leaves behind.
func (c Cell) check() error {
	if c.Kubernetes == "" || c.Workload == "" || c.Conditions.Rate < 1 || len(c.Faults) == 0 || len(c.Modes) == 0 {
		return errors.New("lacks its name, its rate, its totals or its faults")
	}
	for _, check := range []func() error{c.checkFaults, c.checkTotals, c.checkRuns, c.checkFindings} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (c Cell) checkFaults() error {
	for _, fault := range c.Faults {
		if fault.Timing != history.Random && fault.Timing != history.Worst {
			return fmt.Errorf("has a fault of the unknown timing %q", fault.Timing)
		}
		for mode, failed := range fault.Failed {
			if failed < 0 {
				return errors.New("has a negative count")
			}
			if _, known := c.Modes[mode]; !known {
				return fmt.Errorf("lacks its totals on %s connections", mode)
			}
		}
	}
	return nil
}

func (c Cell) checkTotals() error {
	for _, mode := range slices.Sorted(maps.Keys(c.Modes)) {
		if traffic := c.Modes[mode]; c.failed(mode) != traffic.Failed || traffic.Requests < max(1, traffic.Failed) {
			return fmt.Errorf("has faults that do not add up to its totals on %s connections", mode)
		}
	}
	return nil
}

func (c Cell) checkRuns() error {
	mismatch := errors.New("has runs that do not add up to its faults")
	left := len(c.Faults)
	for _, faults := range c.Runs {
		if faults < 1 || faults > left {
			return mismatch
		}
		left -= faults
	}
	if left > 0 {
		return mismatch
	}
	return nil
}

func (c Cell) checkFindings() error {
	for _, part := range []Cell{c, c.Timed(history.Random), c.Timed(history.Worst)} {
		for id, faults := range part.Findings {
			if faults < 0 || faults > len(part.Faults) {
				return fmt.Errorf("has the finding %s in %d of %d faults", id, faults, len(part.Faults))
			}
		}
	}
	return nil
}
