package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// underWay is a time after which a request has surely been accepted, and was not just met by a closing listener.
const underWay = 100 * history.Millisecond

var inFlightCut = &Rule{
	ID:     "in-flight-cut",
	Remedy: "finish the requests in progress on SIGTERM before exiting, and make the grace period longer than the longest request",
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod, ok := stopping(c, r)
		if !ok || !wasCut(r) {
			return nil, false
		}
		if !c.Chose(r) && r.Sent > pod.Listed.End()+c.RouteLag {
			return nil, false // Only its reused connection brought it to this pod.
		}
		main := pod.Main()
		accepted := r.Sent < main.Signalled || r.Sent < main.Exited-underWay && r.Latency >= underWay
		endedWithProcess := r.Done() >= main.Exited-skew && (r.Done() <= main.Exited+skew || r.Outcome == history.Timeout)
		return pod, accepted && r.Sent < main.Exited && endedWithProcess
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		main := o.Pod.Main()
		return fmt.Sprintf("exited with code %d, %s after deletion, with requests in progress for up to %s; %s",
			main.ExitCode, since(o.Pod.Deleted, main.Exited), since(o.first, main.Exited), o.losses())
	},
}
