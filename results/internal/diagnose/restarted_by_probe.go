package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var restartedByProbe = &Rule{
	ID:     "restarted-by-probe",
	Remedy: "add a startup probe that allows for the slowest start, or loosen the liveness probe",
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for _, pod := range c.Pods {
			for _, process := range pod.Processes {
				if killedByProbe(pod, process) {
					probe := process.FailedProbe
					found(pod, process.Signalled, fmt.Sprintf(
						"the %s probe failed (%s), and the kubelet stopped container %s %s after the pod's creation",
						probe.Probe, probe.Detail, process.Name, since(pod.Created, process.Signalled)))
				}
			}
		}
	},
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod := c.Pod(r.RoutedTo)
		if pod == nil || !isAbsence(r.Outcome) {
			return nil, false
		}
		for _, process := range pod.Processes {
			// The kubelet takes a second or two to report the exit, and then the route has its lag.
			if killedByProbe(pod, process) && r.Done() >= process.Signalled && r.Sent <= process.Exited+2*reaction+c.RouteLag {
				return pod, true
			}
		}
		return nil, false
	},
}

func killedByProbe(pod *lifecycle.Pod, process *lifecycle.Process) bool {
	return process.FailedProbe != nil && process.Signalled != never && !pod.Stopped(process)
}
