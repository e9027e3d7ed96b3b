package diagnose

import (
	"cmp"
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// A shell or an init reports a process that a signal ended with 128 and the signal's number.
var exitCodeBySignal = map[string]int{
	"SIGHUP": 129, "SIGINT": 130, "SIGQUIT": 131, "SIGUSR1": 138, "SIGUSR2": 140, "SIGTERM": 143,
}

// A server that dies of its signal is judged by the requests that it cuts. A worker has none to show for it.
var _ = register(&Rule{
	ID: finding.DiedOfSignal,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, container := range stoppedContainers(c) {
			code := cmp.Or(exitCodeBySignal[signalOf(container)], exitCodeBySignal["SIGTERM"])
			took := since(container.Signalled, container.Exited)
			if c.Route.Worker && !container.Sidecar && container.Signalled != never && container.ExitCode == code && took <= reaction {
				found(pod, container.Exited, fmt.Sprintf("container %s died of %s: it exited %s after it, with code %d",
					container.Name, signalOf(container), took, container.ExitCode))
			}
		}
	},
})
