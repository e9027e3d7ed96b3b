package diagnose

import (
	"fmt"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var _ = register(&Rule{
	ID: finding.NodeLost,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		if node, ok := r.RoutedTo.Node(); ok {
			return nil, isAbsence(r.Outcome) && slices.ContainsFunc(c.NodeLosses, func(loss lifecycle.NodeLoss) bool {
				return loss.Node == node && r.Done() >= loss.From && r.Sent <= loss.To
			})
		}
		return metKilled(c, r, func(container *lifecycle.ContainerRun) bool { return container.Lost })
	},
	describe: func(c *lifecycle.Cell, o *Occurrence) string {
		if o.Pod == nil {
			return fmt.Sprintf("%s went on sending to the dead node for %s; %s",
				c.Route.Title, since(o.first, o.last), o.losses())
		}
		noticed := "the pod never left the endpoints"
		if took, did := unlistedAfter(o); did {
			noticed = fmt.Sprintf("the pod left the endpoints %s later", took)
		}
		inRoute, _ := o.InRoute()
		return fmt.Sprintf("its node %s died, and %s; it stayed in the route for %s; %s",
			o.Pod.Node, noticed, inRoute, o.losses())
	},
})
