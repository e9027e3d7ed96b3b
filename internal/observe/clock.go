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
	"kindsoak/internal/rig"
)

const clockSamples = 10

// syncClock asks a node the time, and trusts the quickest exchange.
func syncClock(ctx context.Context, node cluster.Node) (rig.Clock, error) {
	questions, ask, err := os.Pipe()
	if err != nil {
		return rig.Clock{}, err
	}
	defer func() { _ = errors.Join(ask.Close(), questions.Close()) }()
	answers, out := io.Pipe()
	defer func() { _ = answers.Close() }()
	go func() { out.CloseWithError(node.Pipe(ctx, questions, out, "while read -r _; do date +%s%N; done")) }()

	var best rig.Clock
	quickest := time.Hour
	for lines, i := bufio.NewReader(answers), 0; i < clockSamples; i++ {
		var nanos int64
		asked := time.Now()
		if _, err = io.WriteString(ask, "\n"); err == nil {
			_, err = fmt.Fscanln(lines, &nanos)
		}
		if err != nil {
			return rig.Clock{}, fmt.Errorf("reading the clock of %s: %w", node.Name, err)
		}
		if trip := time.Since(asked); trip < quickest {
			quickest, best = trip, rig.Clock{Start: time.Unix(0, nanos), Local: asked.Add(trip / 2)}
		}
	}
	if best.Start.Sub(best.Local.Round(0)).Abs() <= quickest/2 {
		best.Start = best.Local.Round(0) // They are one clock, and the difference is our own error.
	}
	return best, nil
}
