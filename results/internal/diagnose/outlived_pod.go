package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var _ = register(&Rule{
	ID: finding.OutlivedPod,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, container := range stoppedContainers(c) {
			if container.Exited != never && container.Exited > pod.Gone+reaction {
				found(pod, container.Exited, fmt.Sprintf("container %s ran for %s after its pod's object had gone",
					container.Name, since(pod.Gone, container.Exited)))
			}
		}
	},
})
