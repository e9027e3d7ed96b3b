package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// overtaking is by how much one request can reach a pod before another that was sent earlier.
const overtaking = 50 * history.Millisecond

var readyButNotServing = &Rule{
	ID: "ready-but-not-serving",
	Remedy: "use a readiness probe that passes only when the application can serve; " +
		"a TCP probe shows no more than an open port",
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod := c.Pod(r.RoutedTo)
		if pod == nil || pod.Ready > r.Sent+skew || r.Sent >= pod.FirstServed+overtaking {
			return nil, false
		}
		if r.Done() >= pod.Main().Signalled {
			return nil, false // It was stopped before it had its chance to answer.
		}
		// A stray error that happens to be a new pod's first answer is not a slow start.
		return pod, r.Connection == history.NotConnected || pod.FirstFailures[2] < pod.FirstServed
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		served := "never served"
		if o.Pod.FirstServed != never {
			served = fmt.Sprintf("first served %s later", since(o.Pod.Ready, o.Pod.FirstServed))
		}
		return fmt.Sprintf("Ready %s after its creation, but %s; %s", since(o.Pod.Created, o.Pod.Ready), served, o.losses())
	},
}
