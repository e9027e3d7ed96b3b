package rig

import (
	"context"
	"time"

	"kindsoak/results/history"
)

// Clock puts the harness's own time and the nodes' timestamps on one axis.
// The two differ where the engine runs in a virtual machine.
type Clock struct {
	// Start is the zero as the nodes tell the time, and Local the same moment as the harness does.
	Start, Local time.Time
}

// Now reads the monotonic clock.
func (c Clock) Now() history.Micros { return history.MicrosOf(time.Since(c.Local)) }

// At converts a timestamp that was taken on a node or in a pod.
func (c Clock) At(nodeTime time.Time) history.Micros { return history.MicrosOf(nodeTime.Sub(c.Start)) }

// LocalAt converts such a timestamp to the harness's own time.
func (c Clock) LocalAt(nodeTime time.Time) time.Time { return c.Local.Add(nodeTime.Sub(c.Start)) }

// Step returns how far the wall clock has moved against the monotonic one, as it does when a laptop sleeps.
func (c Clock) Step() time.Duration {
	now := time.Now()
	return (now.Round(0).Sub(c.Local.Round(0)) - now.Sub(c.Local)).Abs()
}

// Sleep returns early, with its error, if ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
