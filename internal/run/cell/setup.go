package cell

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/internal/cluster"
	"kindsoak/internal/route"
)

const stuckPoll = 2 * time.Second

// setUp returns when the workload has settled, and its route is open.
func (c *Cell) setUp(running context.Context, abort func(error)) (err error) {
	ctx, cancel := context.WithTimeout(running, c.installTimeout())
	defer cancel()
	if c.namespace, err = c.Cluster.NewNamespace(ctx); err != nil {
		return err
	}
	subject := c.App.Subject(c.namespace)
	subject.TestsRelease = c.TestsRelease
	if c.watch, err = c.Observer.Watch(ctx, subject, c.History.Event, abort); err != nil {
		return err
	}
	if c.installed, err = c.App.Install(ctx, c.namespace, c.Route.Adapt); err != nil {
		return err
	}
	ctx, cancel = context.WithTimeout(running, c.App.StartTimeout()) // The hooks may have used up the time.
	defer cancel()
	if err := c.prepareTraffic(ctx); err != nil {
		return err
	}
	if err := c.awaitStart(ctx); err != nil {
		return err
	}
	if err := c.describe(ctx); err != nil {
		return fmt.Errorf("reading the workload's settings: %w", err)
	}
	front, err := c.awaitFront(ctx)
	if err != nil {
		return err
	}
	c.path, err = c.Route.Open(ctx, route.Site{
		PortNames: c.installed.PortNames, Front: front,
		Cluster: c.Cluster, Observer: c.Observer, Watch: c.watch,
		Namespace: c.namespace, Service: c.installed.Service, NamesRecur: subject.NamesRecur,
		Images: c.Images, Protocol: c.Load.Protocol, Timeout: c.Load.Timeout, Sharing: c.Turns.cells, Aims: c.aims(),
	})
	if err != nil {
		return err
	}
	return c.holdControllers(ctx, running, abort)
}

// installTimeout lets faults.deadline allow for a slow hook.
func (c *Cell) installTimeout() time.Duration { return max(c.App.StartTimeout(), c.Faults.Deadline) }

// awaitStart waits for the pods to be ready, and gives up early if the application cannot start.
func (c *Cell) awaitStart(ctx context.Context) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		for cluster.Sleep(ctx, stuckPoll) == nil {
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

// awaitFront returns the pods that load goes to, if those are not the disrupted ones.
func (c *Cell) awaitFront(ctx context.Context) ([]corev1.Pod, error) {
	if c.installed.Front == nil {
		return nil, nil
	}
	if err := c.installed.Front.AwaitSettled(ctx); err != nil {
		return nil, fmt.Errorf("with no fault at all, in the frontend, %w", err)
	}
	return c.installed.Front.Pods(ctx)
}
