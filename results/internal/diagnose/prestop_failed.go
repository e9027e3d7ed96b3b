package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var preStopFailed = &Rule{
	ID: "prestop-failed",
	Remedy: `give each word of the hook its own argument, or use ["sh", "-c", "..."], ` +
		`and check that the image has the program`,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, process := range stoppedProcesses(c) {
			// A hook that is cut off with its container fails too, as a consequence.
			if hook := process.PreStop; hook.Failed < min(hook.TimedOut, process.Signalled+skew) && !usedUpGrace(pod, process) {
				found(pod, hook.Failed, fmt.Sprintf("the hook of container %s failed %s after deletion: %s",
					process.Name, since(pod.Deleted, hook.Failed), hook.Error))
			}
		}
	},
}
