package diagnose

import (
	"fmt"
	"net/http"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// It takes the requests that fail while a gone pod is still called, and those that would count as stopped-while-routed.
var staleAddresses = register(&Rule{
	ID:                finding.StaleAddresses,
	errorOnlyWithLoss: true,
	claimFirst:        stillCalled,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for _, pod := range c.Pods {
			if calledAfterExit(c, pod) {
				found(pod, pod.Deleted, staleEvidence(pod))
			}
		}
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string { return staleEvidence(o.Pod) + "; " + o.losses() },
	advise: func(c *lifecycle.Cell, _ *Occurrence) finding.Remedy {
		var longest history.Micros
		for _, pod := range c.Pods {
			if calledAfterExit(c, pod) {
				longest = max(longest, pod.LastRouted-pod.Listed.End())
			}
		}
		return remedy(fmt.Sprintf("the frontend keeps pods' addresses for %s or more after they have left the Service: %s",
			longest, finding.Of(finding.StaleAddresses).Remedy))
	},
})

// calledAfterExit reports whether a frontend opened a connection to a pod that no Service can still have led to.
func calledAfterExit(c *lifecycle.Cell, pod *lifecycle.Pod) bool {
	known := pod.Listed.End() + c.RouteLag + 2*reaction
	// With no other pod, a Service falls back to one that is terminating.
	return c.Route.ViaFrontend && pod.Deleted != never && pod.LastRouted > max(known, min(pod.Exited(), pod.Gone)) &&
		outageNear(c, history.Request{Sent: pod.LastRouted}) == nil
}

// stillCalled returns the gone pod whose address the frontend was using when it failed a request, or nil. That request
// need not have made a call: a proxy whose every address has failed answers at once.
func stillCalled(c *lifecycle.Cell, r history.Request) *lifecycle.Pod {
	if !c.Route.ViaFrontend || r.Outcome < http.StatusInternalServerError && r.Outcome != history.Timeout {
		return nil
	}
	for _, pod := range c.Pods {
		if r.Sent <= pod.LastRouted+skew && min(pod.Exited(), pod.Gone) <= r.Sent && calledAfterExit(c, pod) {
			return pod
		}
	}
	return nil
}

func staleEvidence(pod *lifecycle.Pod) string {
	return fmt.Sprintf("the frontend still opened connections to it %s after it had left the Service, and %s after it had exited",
		since(pod.Listed.End(), pod.LastRouted), since(pod.Exited(), pod.LastRouted))
}
