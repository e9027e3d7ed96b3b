package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"kindsoak/chaos"
	"kindsoak/internal/rig"
	"kindsoak/results/history"
)

const (
	// cleanStretch is how long requests must succeed before a fault is over.
	cleanStretch = 500 * history.Millisecond
	// routeSlack covers a route's own work, after the longest that it waits.
	routeSlack = 250 * history.Millisecond
	// journalDelay lets the last lines about a fault arrive: journald wakes its readers four times a second.
	journalDelay = 400 * history.Millisecond
	// quietPatience bounds the wait for a clean stretch, which some applications never give.
	quietPatience = 30 * time.Second
	localPoll     = 50 * time.Millisecond
)

// injectAll runs the control window and then the schedule.
func (c *Cell) injectAll(ctx context.Context) error {
	if err := rig.Sleep(ctx, c.Faults.Control); err != nil {
		return err
	}
	began := time.Now()
	schedule := chaos.Schedule{Seed: c.Seed, Mix: c.Faults.Mix, MinGap: c.Faults.Gap.Min, MaxGap: c.Faults.Gap.Max}
	for step := range schedule.Steps() {
		settled, err := c.fault(ctx, step)
		finished := c.faults.Load() >= int64(c.Faults.Count)
		if c.Duration > 0 {
			finished = time.Since(began) >= c.Duration
		}
		// A further fault on a workload that is still broken would measure this one again.
		if err != nil || finished || !settled {
			return err
		}
	}
	return nil
}

func (c *Cell) deadline() time.Duration { return cmp.Or(c.Faults.Deadline, c.Patience) }

// fault follows one fault to its end, and reports whether the workload is whole again.
func (c *Cell) fault(ctx context.Context, step chaos.Step) (bool, error) {
	if err := rig.Sleep(ctx, step.Gap); err != nil {
		return false, err
	}
	if err := c.inject(ctx, step); err != nil {
		return false, fmt.Errorf("fault %d (%s) could not be injected: %w", c.faults.Load(), step.Kind, err)
	}
	settled, err := c.settle(ctx, c.deadline())
	if err == nil && step.Kind == history.Redeploy && c.created.Healthy != nil {
		c.note(history.Event{Kind: history.Restoring})
		bounded, cancel := context.WithTimeout(ctx, c.Patience)
		defer cancel()
		if err = c.target().RollBack(bounded, *c.created.Healthy); err == nil {
			settled, err = c.settle(ctx, c.Patience)
		}
	}
	return settled, err
}

func (c *Cell) inject(ctx context.Context, step chaos.Step) error {
	uncordoned, err := c.Turns.take(ctx, chaos.TraitsOf(step.Kind), c.Replicas)
	defer uncordoned()
	if err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, c.deadline())
	defer cancel()
	c.faults.Add(1)
	c.note(history.Event{Kind: history.FaultStart, Fault: step.Kind})
	target := c.target()
	target.Note = func(event history.Event) {
		if c.note(event); event.Kind == history.Uncordoned {
			uncordoned()
		}
	}
	switch err := target.Inject(bounded, step); {
	case errors.Is(err, chaos.ErrDrainExpired):
		c.note(history.Event{Kind: history.DrainExpired})
	case errors.Is(err, chaos.ErrStillCordoned):
		c.Turns.leftCordoned.Store(true)
		return err
	case err != nil:
		return err
	default:
		c.note(history.Event{Kind: history.FaultInjected})
	}
	return nil
}

// settle waits for the pods, and then for the traffic.
func (c *Cell) settle(ctx context.Context, deadline time.Duration) (bool, error) {
	bounded, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	err := c.target().AwaitSettled(bounded)
	if errors.Is(err, chaos.ErrUnsettled) {
		c.note(history.Event{Kind: history.SettleExpired, Detail: err.Error()})
		return false, c.awaitQuiet(ctx)
	}
	if err != nil {
		return false, fmt.Errorf("following fault %d: %w", c.faults.Load(), err)
	}
	// A process can outlive its pod's object.
	err = wait.PollUntilContextTimeout(ctx, localPoll, c.Patience, true, func(context.Context) (bool, error) { return c.watch.Lingering() == "", nil })
	if err != nil {
		return false, fmt.Errorf("the runtime never reported the exit of pod %s: %w", c.watch.Lingering(), err)
	}
	c.note(history.Event{Kind: history.FaultSettled})
	return true, c.awaitQuiet(ctx)
}

// awaitQuiet waits until the route has caught up and requests succeed, so that no failure spills into the next fault.
func (c *Cell) awaitQuiet(ctx context.Context) error {
	lag, settled := history.MicrosOf(c.routeLag()), c.clock.Now()
	// Errors that never stop are a result, so the time-out is not an error.
	_ = wait.PollUntilContextTimeout(ctx, localPoll, c.routeLag()+c.Load.Timeout+quietPatience, true, func(context.Context) (bool, error) {
		complete, lastFailure := c.traffic.progress()
		return complete >= max(c.watch.LastChange()+lag+routeSlack, lastFailure+cleanStretch, settled+journalDelay), nil
	})
	return ctx.Err()
}
