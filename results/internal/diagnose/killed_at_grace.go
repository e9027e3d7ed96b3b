package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var killedAtGrace = &Rule{
	ID: "killed-at-grace",
	Remedy: "make the server PID 1 (`exec` it from a shell) and have it exit on SIGTERM, " +
		"or lengthen the grace period if it needs longer",
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, process := range stoppedProcesses(c) {
			if process.Killed == never || process.Signalled > process.Killed {
				continue
			}
			evidence := fmt.Sprintf("container %s outlasted its stop signal by %s, and was killed %s after deletion",
				process.Name, since(process.Signalled, process.Killed), since(pod.Deleted, process.Killed))
			if number := c.FaultAt(pod.Deleted); number > 0 && c.Faults[number-1].Drained != never {
				drain := c.Faults[number-1]
				evidence += fmt.Sprintf("; the drain took %s", since(drain.Cordoned, drain.Drained))
			}
			found(pod, process.Killed, evidence)
		}
	},
}
