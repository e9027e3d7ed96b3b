package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var killedWhileRouted = register(&Rule{
	ID: finding.KilledWhileRouted,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		wasKilled := func(container *lifecycle.ContainerRun) bool { return container.KillSent != never }
		if node, ok := r.RoutedTo.Node(); ok {
			// A balancer goes on sending to a node that has lost its last pod.
			pod := lastListedOn(c, node, r)
			if pod == nil || !isAbsence(r.Outcome) {
				return nil, false
			}
			container := killedBefore(pod, r.Done())
			return pod, container != nil && wasKilled(container) && r.Sent <= routedUntil(c, pod, container)
		}
		return metKilled(c, r, wasKilled)
	},
	describe: func(c *lifecycle.Cell, o *Occurrence) string {
		noticed := "never left the endpoints"
		if took, did := unlistedAfter(o); did {
			noticed = fmt.Sprintf("left the endpoints %s later", took)
		}
		return fmt.Sprintf("was killed, and %s; %s sent to it for %s; %s",
			noticed, c.Route.Title, since(o.death(), o.last), o.losses())
	},
})
