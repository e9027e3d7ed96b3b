package cell

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kindsoak/internal/rig"
	"kindsoak/internal/route"
)

const stuckPoll = 2 * time.Second

// setUp returns when the workload has settled, and its route is open.
func (c *Cell) setUp(running context.Context, abort func(error)) (err error) {
	ctx, cancel := context.WithTimeout(running, c.App.StartPatience())
	defer cancel()
	if c.namespace, err = c.Cluster.NewNamespace(ctx); err != nil {
		return err
	}
	subject := c.App.Subject(c.namespace)
	if c.watch, err = c.Observer.Watch(ctx, subject, c.History.Event, abort); err != nil {
		return err
	}
	if c.created, err = c.App.Create(ctx, c.namespace, c.Route.Adapt); err != nil {
		return err
	}
	if c.traffic, err = c.startGenerator(ctx); err != nil {
		return err
	}
	if err := c.awaitStart(ctx); err != nil {
		return err
	}
	if err := c.describe(ctx); err != nil {
		return fmt.Errorf("reading the workload's settings: %w", err)
	}
	c.traffic.path, err = c.Route.Open(ctx, route.Site{
		Cluster: c.Cluster, Observer: c.Observer, Watch: c.watch,
		Namespace: c.namespace, Service: c.created.Service, NamesRecur: subject.NamesRecur,
		Images: c.Images, Protocol: c.Load.Protocol, Timeout: c.Load.Timeout, Sharing: c.Turns.cells, Aims: c.aims(),
	})
	if err != nil {
		return err
	}
	return c.holdControllers(ctx, running, abort)
}

// awaitStart does not sit out its time where the application cannot start.
func (c *Cell) awaitStart(ctx context.Context) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		for rig.Sleep(ctx, stuckPoll) == nil {
			if err := c.App.Stuck(ctx); err != nil {
				giveUp(err)
			}
		}
	}()
	err := c.target().AwaitSettled(ctx)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.Canceled):
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("with no fault at all, %w", err)
	}
	return nil
}
