package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kindsoak/chaos"
	"kindsoak/internal/cluster"
	"kindsoak/results/history"
)

func (c *Cell) deadline() time.Duration { return cmp.Or(c.Faults.Deadline, c.SettleTimeout) }

// workFor is the time that a fault may take beyond the deadline: its work on the nodes, and a deadline for each worker.
func (c *Cell) workFor(kind history.FaultKind) time.Duration {
	work := chaos.TraitsOf(kind).Work
	if work == 0 {
		return 0
	}
	return work + time.Duration(len(c.Cluster.Workers()))*c.deadline()
}

// errStalled means that the workload has not recovered. A further fault would only measure the last one again.
var errStalled = errors.New("the workload has stalled")

// fault injects one fault, and waits until the workload has recovered.
func (c *Cell) fault(ctx context.Context, step chaos.Step) error {
	if err := cluster.Sleep(ctx, step.Gap); err != nil {
		return err
	}
	leave, err := c.Turns.enter(ctx, step.Timing)
	defer leave()
	if err != nil {
		return err
	}
	if c.TestsRelease {
		return c.cycle(ctx, step)
	}
	c.faults.Add(1)
	if err := c.prepare(ctx, step); err != nil {
		return fmt.Errorf("fault %d (%s) could not be prepared: %w", c.faults.Load(), step.Kind, err)
	}
	c.aim.aiming.Store(step.Timing == history.Worst)
	defer c.aim.aiming.Store(false)
	if err := c.inject(ctx, step); err != nil {
		return fmt.Errorf("fault %d (%s) could not be injected: %w", c.faults.Load(), step.Kind, err)
	}
	err = c.settle(ctx, c.deadline(), history.FaultSettled)
	if step.Kind == history.Redeploy && c.App.HasUpgrade() && (err == nil || errors.Is(err, errStalled)) {
		return c.restore(ctx)
	}
	return err
}

func (c *Cell) prepare(ctx context.Context, step chaos.Step) error {
	bounded, cancel := context.WithTimeout(ctx, c.SettleTimeout)
	defer cancel()
	moves, err := c.target().Prepare(bounded, step)
	if err != nil {
		return err
	}
	for _, move := range moves {
		if err := c.makeMove(ctx, step, move); err != nil {
			return err
		}
		if err := c.settle(ctx, c.SettleTimeout, history.FaultPrepared); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cell) makeMove(ctx context.Context, step chaos.Step, move chaos.Move) error {
	uncordoned, err := c.Turns.claim(ctx, chaos.TraitsOf(step.Kind).Scope)
	defer uncordoned()
	if err != nil {
		return err
	}
	if step.Timing == history.Worst {
		err = c.keepTurnUntil(ctx, c.awaitStop)
	} else {
		err = c.Turns.space(ctx, 1)
	}
	if err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, c.SettleTimeout)
	defer cancel()
	c.note(history.Event{Kind: history.FaultPreparing, Fault: step.Kind, Timing: step.Timing})
	return c.Turns.noteCordon(move(bounded))
}

func (c *Cell) inject(ctx context.Context, step chaos.Step) error {
	uncordoned, err := c.awaitTurn(ctx, step)
	defer uncordoned()
	if err != nil {
		return err
	}
	target := c.target()
	if c.App.HasUpgrade() {
		target.Release = func(ctx context.Context) error { return c.changeRelease(ctx, c.App.Upgrade, newRelease) }
	}
	if step.Timing == history.Worst {
		target.BeforeStop = c.beforeStop
	}
	bounded, cancel := c.within(ctx, c.deadline()+c.workFor(step.Kind))
	defer cancel()
	c.note(history.Event{Kind: history.FaultStart, Fault: step.Kind, Timing: step.Timing})
	target.Note = func(event history.Event) {
		c.note(event)
		if event.Kind == history.Uncordoned {
			uncordoned()
		}
	}
	switch err := target.InjectPrepared(bounded, step); {
	case errors.Is(err, chaos.ErrDrainExpired):
		c.note(history.Event{Kind: history.DrainExpired})
	case err != nil:
		return c.Turns.noteCordon(err)
	default:
		c.note(history.Event{Kind: history.FaultInjected})
	}
	return nil
}

// awaitTurn returns when a fault may be injected. Call uncordoned once any cordon has been lifted.
func (c *Cell) awaitTurn(ctx context.Context, step chaos.Step) (uncordoned func(), err error) {
	traits, aimed := chaos.TraitsOf(step.Kind), step.Timing == history.Worst
	if aimed {
		if err := c.awaitKubeletIdle(ctx); err != nil {
			return func() {}, err
		}
	}
	uncordoned, err = c.Turns.claim(ctx, traits.Scope)
	switch {
	case err != nil:
	case !aimed:
		err = c.Turns.space(ctx, traits.Replaces(c.Replicas))
	case traits.ByController:
		// Each stop takes a turn of its own. Only the pods that a controller starts before the first need one now.
		err = c.keepTurnUntil(ctx, c.awaitFirstStop)
	}
	return uncordoned, err
}

// restore rolls a built-in workload back from its revision.
func (c *Cell) restore(ctx context.Context) error {
	c.note(history.Event{Kind: history.Restoring})
	bounded, cancel := context.WithTimeout(ctx, c.SettleTimeout)
	defer cancel()
	if err := c.changeRelease(bounded, c.App.RollBack, oldRelease); err != nil {
		return err
	}
	return c.settle(ctx, c.SettleTimeout, history.FaultSettled)
}

// The numbers by which a route knows the releases.
const oldRelease, newRelease = 0, 1

// changeRelease changes the route's objects last, as Helm does.
func (c *Cell) changeRelease(ctx context.Context, change func(context.Context) error, number int) error {
	if err := change(ctx); err != nil || c.path.Release == nil {
		return err
	}
	return c.path.Release(ctx, number)
}
