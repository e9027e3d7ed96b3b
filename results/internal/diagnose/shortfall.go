package diagnose

import (
	"fmt"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// addShortfalls finds the pods that closed their port too soon, whether or not a request happened to arrive then.
// Where the closing or the route's change was not observed, the true shortfall is larger, so it counts all the same.
func (d *Diagnosis) addShortfalls() {
	// These pods' early stop already has a cause, and failed requests to show for it.
	explained := map[*lifecycle.Pod]bool{}
	for _, o := range d.found {
		if o.Failed > 0 && o.Rule != inFlightCut && o.Rule != keepAliveCut && o.Rule != readyButNotServing && o.Rule != versionSkew {
			explained[o.Pod] = true
		}
	}
	c := d.cell
	for _, pod := range c.Pods {
		removal, routed := c.RemovalOf(pod)
		closed, _ := pod.StoppedListening()
		if !routed || c.InjectedAt(pod.Deleted) == 0 || !pod.Stopped(pod.Main()) || pod.Main().Lost {
			continue
		}
		served := since(pod.Deleted, closed)
		if closed < removal.At && !explained[pod] {
			d.addShortfall(pod, closed, removal.At-closed, fmt.Sprintf(
				"stopped accepting %s after deletion, and %s kept the pod for %s more: a request in that time would fail",
				served, c.Route.Title, removal.At-closed))
		}
		if lag := c.PublishedLag; lag != nil && served < lag.Lag {
			o := d.occurrence(stoppedWhileRouted, pod, pod.Deleted)
			o.Shortfall, o.closed = max(o.Shortfall, lag.Lag-served), closed
			o.shortfallEvidence = fmt.Sprintf("stopped accepting %s after deletion (measured), but %s keeps sending for up "+
				"to %s (%s): %s too soon", served, lag.Name(), lag.Lag, lag.Origin(), lag.Lag-served)
		}
	}
}

// addShortfall gives a negative margin to the cause that would have explained a request arriving in that time.
func (d *Diagnosis) addShortfall(pod *lifecycle.Pod, closed, length history.Micros, evidence string) {
	c, rule, blamed := d.cell, stoppedWhileRouted, pod
	sidecar := earlySidecar(pod)
	switch {
	case calledAfterExit(c, pod):
		return // Requests did arrive, and the frontend's answers show what they cost.
	case diedWithWrapper(pod.Main()):
		rule = wrapperExitedFirst
	case sidecar != nil && closed < pod.Main().Signalled-skew:
		rule, evidence = sidecarExitedFirst, fmt.Sprintf("with container %s, the pod %s", sidecar.Name, evidence)
	case routedAsLastResort(c, pod, closed, closed+length):
		rule, blamed, evidence = noReadyEndpoints, nil, "no other pod was ready; "+pod.Name+" "+evidence
	}
	if o := d.occurrence(rule, blamed, pod.Deleted); o.Failed == 0 {
		o.Shortfall, o.closed, o.shortfallEvidence = max(o.Shortfall, length), closed, evidence
	}
}

// routedAsLastResort reports whether the route kept a pod that had closed its port, or came back to it, because no other was ready.
func routedAsLastResort(c *lifecycle.Cell, pod *lifecycle.Pod, closed, removed history.Micros) bool {
	due := pod.Listed.End() + c.RouteLag
	inOutage := func(at history.Micros) bool { return outageNear(c, history.Request{Sent: at}) != nil }
	return removed > due && (inOutage(closed) || closed > due && inOutage(removed))
}

// began returns when the first request failed, or else when the pod closed its port.
func (o *Occurrence) began() history.Micros {
	if o.Failed == 0 && o.Shortfall > 0 {
		return o.closed
	}
	return o.first
}
