package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

const (
	// leastShutdown is what the kubelet always allows between the stop signal and the kill.
	leastShutdown = 2 * history.Second
	// kubeletSlack is the kubelet's own time to notice a deletion, run a hook and kill.
	kubeletSlack = 2 * history.Second
)

var _ = register(&Rule{
	ID: finding.GraceOverrun,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, container := range stoppedContainers(c) {
			var hook history.Micros
			if container.PreStop.Started != never {
				hook = min(pod.Grace, since(pod.Deleted, container.Signalled))
			}
			due := max(pod.Grace, hook+leastShutdown)
			if lived := since(pod.Deleted, container.Exited); container.Exited != never && lived > due+kubeletSlack {
				found(pod, container.Exited, fmt.Sprintf(
					"container %s lived %s after deletion with a grace period of %s, and was due to be killed after %s",
					container.Name, lived, pod.Grace, due))
			}
		}
	},
})
