package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var sidecarExitedFirst = &Rule{
	ID: "sidecar-exited-first",
	Remedy: "make the proxy a native sidecar (Kubernetes 1.29), " +
		"or give it a preStop delay at least as long as the application's",
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod, ok := stopping(c, r)
		// The stopped sidecar fails its pod's readiness, which leaves the pod's node with no endpoint.
		if node, onlyNode := r.RoutedTo.Node(); onlyNode {
			pod = lastListedOn(c, node, r)
			ok = pod != nil && isAbsence(r.Outcome)
		}
		if !ok {
			return nil, false
		}
		sidecar := earlySidecar(pod)
		return pod, sidecar != nil && r.Done() >= sidecar.Signalled && r.Sent < pod.Main().Exited
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		sidecar, main := earlySidecar(o.Pod), o.Pod.Main()
		return fmt.Sprintf("container %s was stopped %s after deletion, "+
			"while %s ran for %s more and could not be reached; %s",
			sidecar.Name, since(o.Pod.Deleted, sidecar.Signalled), main.Name, since(sidecar.Signalled, main.Exited), o.losses())
	},
}

// earlySidecar returns a sidecar that stopped well before the main container, and took the pod's port with it.
func earlySidecar(pod *lifecycle.Pod) *lifecycle.Process {
	main := pod.Main()
	for _, sidecar := range pod.Processes {
		early := sidecar.Signalled+reaction <= main.Signalled || sidecar.Exited+reaction <= main.Exited
		unreached := pod.LastAccepted <= sidecar.Signalled+2*skew
		if sidecar.Sidecar && pod.Stopped(sidecar) && main.Exited != never && early && unreached {
			return sidecar
		}
	}
	return nil
}
