package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// missedProbes is more than a slow probe or a busy kubelet accounts for.
const missedProbes = 3

var _ = register(&Rule{
	ID: finding.ProbesStopOnTermination,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, container := range stoppedContainers(c) {
			// Without a probe in its life, silence says nothing; and once the object has gone, there is nowhere
			// to report to.
			end, last := min(container.Exited, pod.Gone), container.LastReadinessProbe
			silence, allowed := end-max(last, pod.Deleted), missedProbes*container.ReadinessPeriod+reaction
			if last == -never || end == never || silence <= allowed {
				continue
			}
			evidence := fmt.Sprintf("readiness, due every %s, was not probed in the last %s of container %s",
				container.ReadinessPeriod, since(last, end), container.Name)
			if pod.Readiness.Holds(end - skew) {
				evidence += ", and the pod stayed Ready to the end"
			}
			found(pod, end, evidence)
		}
	},
})
