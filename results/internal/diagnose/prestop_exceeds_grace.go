package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var preStopExceedsGrace = &Rule{
	ID:     "prestop-exceeds-grace",
	Remedy: "make terminationGracePeriodSeconds longer than the hook and the shutdown together",
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, process := range stoppedProcesses(c) {
			if usedUpGrace(pod, process) {
				found(pod, process.PreStop.Started, fmt.Sprintf(
					"the hook of container %s was still running when the grace period of %s ended", process.Name, pod.Grace))
			}
		}
	},
}

// usedUpGrace is false of a forced deletion, which has no grace to use.
func usedUpGrace(pod *lifecycle.Pod, process *lifecycle.Process) bool {
	hook := process.PreStop
	over := min(hook.Ended, hook.Failed, process.Signalled)
	return pod.Grace > 0 && (hook.TimedOut != never || over != never && over-hook.Started >= pod.Grace)
}
