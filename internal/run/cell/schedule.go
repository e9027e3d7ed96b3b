package cell

import (
	"context"
	"errors"
	"time"

	"kindsoak/chaos"
	"kindsoak/internal/rig"
)

// injectAll runs the control window and then the schedule.
func (c *Cell) injectAll(ctx context.Context) error {
	if err := rig.Sleep(ctx, c.Faults.Control); err != nil {
		return err
	}
	began := time.Now()
	schedule := chaos.Schedule{Seed: c.Seed, Mix: c.Faults.Mix, MinGap: c.Faults.Gap.Min, MaxGap: c.Faults.Gap.Max}
	for step := range schedule.Steps() {
		err := c.fault(ctx, step)
		if errors.Is(err, errStalled) {
			return nil
		}
		finished := c.faults.Load() >= int64(c.Faults.Count)
		if c.Duration > 0 {
			finished = time.Since(began) >= c.Duration
		}
		if err != nil || finished {
			return err
		}
	}
	return nil
}
