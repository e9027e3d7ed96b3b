package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// A closing listener also drops the connections that it had yet to accept, which says nothing of how requests are
// finished. A request is taken as accepted if it was sent underWay before the stop signal, or has outlasted the
// closing.
const (
	underWay = 100 * history.Millisecond
	closing  = 500 * history.Millisecond
)

var inFlightCut = &Rule{
	ID: "in-flight-cut",
	Remedy: "finish the requests in progress on SIGTERM before exiting, " +
		"and make the grace period longer than the longest request",
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod, ok := stopping(c, r)
		if !ok || !wasCut(r) {
			return nil, false
		}
		if !c.Chose(r) && r.Sent > pod.Listed.End()+c.RouteLag {
			return nil, false // Only its reused connection brought it to this pod.
		}
		main := pod.Main()
		accepted := r.Sent < main.Signalled-underWay || r.Sent < main.Exited-closing && r.Latency >= closing
		endedWithProcess := r.Done() >= main.Exited-skew && (r.Done() <= main.Exited+skew || r.Outcome == history.Timeout)
		return pod, accepted && r.Sent < main.Exited && endedWithProcess
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		main := o.Pod.Main()
		return fmt.Sprintf("exited with code %d, %s after deletion, with requests in progress for up to %s; %s",
			main.ExitCode, since(o.Pod.Deleted, main.Exited), since(o.first, main.Exited), o.losses())
	},
}
