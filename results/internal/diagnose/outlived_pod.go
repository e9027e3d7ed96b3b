package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var outlivedPod = &Rule{
	ID: "outlived-pod",
	Remedy: "do not take a pod's absence from the API for the end of its process: " +
		"avoid forced deletion, and have the process exit on SIGTERM",
	warning: true,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, process := range stoppedProcesses(c) {
			if process.Exited != never && process.Exited > pod.Gone+reaction {
				found(pod, process.Exited, fmt.Sprintf("container %s ran for %s after its pod's object had gone",
					process.Name, since(pod.Gone, process.Exited)))
			}
		}
	},
}
