package observe

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"kindsoak/internal/cluster"
	"kindsoak/results/history"
)

// Clock puts the harness's own time and the nodes' timestamps on one axis.
// The two differ where the engine runs in a virtual machine.
type Clock struct {
	// Start is the zero, as the nodes tell the time.
	Start time.Time
	local time.Time
}

// Now reads the monotonic clock.
func (c Clock) Now() history.Micros { return history.MicrosOf(time.Since(c.local)) }

// At converts a timestamp that was taken on a node or in a pod.
func (c Clock) At(nodeTime time.Time) history.Micros { return history.MicrosOf(nodeTime.Sub(c.Start)) }

// Step returns how far the wall clock has moved against the monotonic one, as it does when a laptop sleeps.
func (c Clock) Step() time.Duration {
	now := time.Now()
	return (now.Round(0).Sub(c.local.Round(0)) - now.Sub(c.local)).Abs()
}

const clockSamples = 10

// syncClock asks a node the time, and trusts the quickest exchange.
func syncClock(ctx context.Context, node cluster.Node) (Clock, error) {
	questions, ask, err := os.Pipe()
	if err != nil {
		return Clock{}, err
	}
	defer func() { _ = errors.Join(ask.Close(), questions.Close()) }()
	answers, out := io.Pipe()
	defer func() { _ = answers.Close() }()
	go func() { out.CloseWithError(node.Pipe(ctx, questions, out, "while read -r _; do date +%s%N; done")) }()

	var best Clock
	quickest := time.Hour
	for lines, i := bufio.NewReader(answers), 0; i < clockSamples; i++ {
		var nanos int64
		asked := time.Now()
		if _, err = io.WriteString(ask, "\n"); err == nil {
			_, err = fmt.Fscanln(lines, &nanos)
		}
		if err != nil {
			return Clock{}, fmt.Errorf("reading the clock of %s: %w", node.Name, err)
		}
		if trip := time.Since(asked); trip < quickest {
			quickest, best = trip, Clock{Start: time.Unix(0, nanos), local: asked.Add(trip / 2)}
		}
	}
	if best.Start.Sub(best.local.Round(0)).Abs() <= quickest/2 {
		best.Start = best.local.Round(0) // They are one clock, and the difference is our own error.
	}
	return best, nil
}
