package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"kindsoak/chaos"
	"kindsoak/results/history"
)

const (
	// cleanStretch is how long requests must succeed before a fault is over.
	cleanStretch = 500 * history.Millisecond
	// routeSlack covers a route's own work, after the longest that it waits.
	routeSlack = 250 * history.Millisecond
	// journalDelay lets the last lines about a fault arrive: journald wakes its readers four times a second.
	journalDelay = 400 * history.Millisecond
	// quietTimeout limits the wait for a clean stretch, which some applications never have.
	quietTimeout = 30 * time.Second
	// brokenPhase is how much longer a phase of a release lasts if its requests keep failing.
	brokenPhase = 6 * time.Second
	localPoll   = 50 * time.Millisecond
)

// settle waits until the pods have recovered, records that as the given event, and then waits for requests to succeed.
func (c *Cell) settle(ctx context.Context, deadline time.Duration, settledAs history.Kind) error {
	return c.settleOr(ctx, deadline, settledAs, history.SettleExpired)
}

// settleOr is settle, with the event to record if the pods do not recover.
func (c *Cell) settleOr(ctx context.Context, deadline time.Duration, settledAs, stalledAs history.Kind) error {
	bounded, cancel := c.within(ctx, deadline)
	defer cancel()
	err := c.target().AwaitSettled(bounded)
	for _, other := range c.installed.Changed {
		if err == nil {
			err = other.AwaitSettled(bounded)
		}
	}
	if errors.Is(err, chaos.ErrUnsettled) {
		c.note(history.Event{Kind: stalledAs, Detail: err.Error()})
		return cmp.Or(c.awaitQuiet(ctx), errStalled)
	}
	if err != nil {
		return fmt.Errorf("following fault %d: %w", c.faults.Load(), err)
	}
	// A process can outlive its pod's object.
	if err := c.awaitExits(ctx, c.SettleTimeout); err != nil {
		return fmt.Errorf("the runtime never reported the exit of pod %s: %w", c.watch.Lingering(), err)
	}
	c.note(history.Event{Kind: settledAs})
	return c.awaitQuiet(ctx)
}

func (c *Cell) awaitExits(ctx context.Context, timeout time.Duration) error {
	return wait.PollUntilContextTimeout(ctx, localPoll, timeout, true, func(context.Context) (bool, error) {
		return c.watch.Lingering() == "", nil
	})
}

// awaitQuiet waits until the route has caught up and requests succeed, so that no failure spills into the next fault.
func (c *Cell) awaitQuiet(ctx context.Context) error {
	lag, settled := history.MicrosOf(c.routeLag()), c.clock.Now()
	clean, least, timeout := cleanStretch, journalDelay, quietTimeout
	if c.TestsRelease { // This wait is a phase: that of the new release alone, or of the old one again.
		clean, least = c.phaseLength(), c.phaseLength()
		timeout = clean.Duration() + brokenPhase
	}
	quiet := func(context.Context) (bool, error) {
		sent := c.Traffic.Progress()
		caughtUp := c.watch.LastChange() + lag + routeSlack
		return sent.Complete >= max(caughtUp, sent.LastFailure+clean, settled+least), nil
	}
	// Errors that never stop are a result, so the timeout is not an error.
	_ = wait.PollUntilContextTimeout(ctx, localPoll, c.routeLag()+c.Load.Timeout+timeout, true, quiet)
	return ctx.Err()
}
