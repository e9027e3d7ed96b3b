package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// enoughToBeAStart keeps a stray error, that happens to be a new pod's first answer, from looking like a slow start.
const enoughToBeAStart = 3

var readyButNotServing = &Rule{
	ID:     "ready-but-not-serving",
	Remedy: "use a readiness probe that passes only when the application can serve; a TCP probe shows no more than an open port",
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod := c.Pod(r.RoutedTo)
		if pod == nil || pod.Ready > r.Sent+skew || r.Sent >= min(pod.FirstServed, pod.Main().Signalled) {
			return nil, false
		}
		if r.Done() >= pod.Main().Signalled {
			return nil, false // It was stopped before it had its chance to answer.
		}
		return pod, r.Connection == history.NotConnected || pod.FailedUnserved >= enoughToBeAStart
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		served := "never served"
		if o.Pod.FirstServed != never {
			served = fmt.Sprintf("first served %s later", since(o.Pod.Ready, o.Pod.FirstServed))
		}
		return fmt.Sprintf("Ready %s after its creation, but %s; %s", since(o.Pod.Created, o.Pod.Ready), served, o.losses())
	},
}
