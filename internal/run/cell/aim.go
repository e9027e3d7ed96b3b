package cell

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"kindsoak/chaos"
	"kindsoak/internal/cluster"
	"kindsoak/results/history"
)

const (
	// kubeletBusy is how long after a pod's start the kubelet is still busy with it. In that time it passes on a deletion
	// up to 1.5 s late, which would make the margin look wider than it is.
	kubeletBusy = 3 * history.Second
	// exitTimeout is how long after the route's lag a stop keeps its turn. A pod that takes longer is idle in its hook.
	exitTimeout = 3 * time.Second
	// surgeTimeout is how long a rollout keeps its turn while its first pod starts. A slower pod is idle by then.
	surgeTimeout = 4 * time.Second
	// aimTimeoutLags limits aiming, in multiples of the route's lag. The stop then goes ahead, and is judged to have
	// missed.
	aimTimeoutLags = 6
)

// aim delays each stop of a cell's pods until no other cell is starting or stopping one, and the route lags most.
type aim struct {
	// aiming is set during an aimed fault, and holding while a stop waits.
	aiming, holding atomic.Bool

	mu       sync.Mutex
	released time.Time
}

func (c *Cell) aims() bool { return c.Faults.Timing == history.Worst || c.Faults.Timing == chaos.Both }

// holdControllers extends aiming to the pods that a controller deletes, and lets a release be held.
func (c *Cell) holdControllers(opening, running context.Context, abort func(error)) error {
	if c.TestsRelease {
		c.watch.HoldJobs(func(job string) { c.holdJob(running, job) })
	}
	for kind, weight := range c.Faults.Mix {
		if weight > 0 && (c.aims() || c.TestsRelease) && chaos.TraitsOf(kind).ByController {
			return c.watch.HoldDeletions(opening, func(node string) {
				c.holdTogether(running)
				if err := c.beforeStop(running, node); err != nil {
					abort(err)
				}
			})
		}
	}
	return nil
}

func (c *Cell) awaitKubeletIdle(ctx context.Context) error {
	return cluster.Sleep(ctx, (c.watch.LastChange() + kubeletBusy - c.clock.Now()).Duration())
}

// beforeStop returns at the moment at which a pod on the node is to be stopped.
func (c *Cell) beforeStop(ctx context.Context, node string) error {
	a, asked := &c.aim, time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	// Stops that were asked for together stay together, as when a node's pods are all evicted.
	if !a.aiming.Load() || asked.Before(a.released) {
		return nil
	}
	a.holding.Store(true)
	defer a.holding.Store(false)
	began := time.Now()
	release, err := c.Turns.reserve(ctx)
	if err == nil {
		err = c.Turns.awaitRest(ctx)
	}
	if err == nil {
		err = c.awaitWorstMoment(ctx, node)
	}
	if err != nil {
		release()
		return err
	}
	a.released = time.Now()
	go func() {
		defer release()
		c.awaitStop(context.WithoutCancel(ctx))
	}()
	c.note(history.Event{Kind: history.Held, Node: node, Waited: history.MicrosOf(time.Since(began))})
	return nil
}

func (c *Cell) awaitWorstMoment(ctx context.Context, node string) error {
	bounded, cancel := context.WithTimeout(ctx, time.Second+aimTimeoutLags*c.routeLag())
	defer cancel()
	err := c.path.Aim(bounded, node)
	if err != nil && !errors.Is(bounded.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("aiming: %w", err)
	}
	return ctx.Err()
}

// keepTurnUntil takes a turn for work that is not measured, so that no neighbour's stop meets it.
func (c *Cell) keepTurnUntil(ctx context.Context, over func(context.Context)) error {
	if c.Turns.cells == 1 {
		return nil
	}
	release, err := c.Turns.reserve(ctx)
	if err != nil {
		return err
	}
	go func() {
		defer release()
		over(ctx)
	}()
	return nil
}

// awaitFirstStop waits until a controller asks to stop a pod. By then it has created all the pods that it can surge.
func (c *Cell) awaitFirstStop(ctx context.Context) {
	_ = wait.PollUntilContextTimeout(ctx, localPoll, surgeTimeout, false, func(context.Context) (bool, error) {
		return c.aim.holding.Load(), nil
	})
}

// awaitStop waits for the two moments that make a margin: the route stops sending to the pod, and the pod stops serving.
func (c *Cell) awaitStop(ctx context.Context) {
	_ = cluster.Sleep(ctx, c.routeLag()+routeSlack.Duration())
	_ = c.awaitExits(ctx, exitTimeout)
}

// within is context.WithTimeout, but does not count the time for which the harness itself delays a stop.
func (c *Cell) within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	const tick = 100 * time.Millisecond
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for last := time.Now(); limit > 0 && cluster.Sleep(ctx, min(tick, limit)) == nil; last = time.Now() {
			if !c.aim.holding.Load() && c.cycles.holding.Load() == 0 {
				limit -= time.Since(last)
			}
		}
		cancel(context.DeadlineExceeded)
	}()
	return ctx, func() { cancel(nil) }
}
