package diagnose

import (
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// backingOff is for how long a frontend may go on failing after a connection was refused, as gRPC's client does.
const backingOff = 3 * history.Second

// viaFrontend ties a frontend's failure to a backend's pod. The status is the frontend's own and tells nothing, so each
// cause goes by what the pod did while the request was in progress. The narrowest comes first.
var viaFrontend = []struct {
	rule  *Rule
	claim func(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool
}{
	{crashed, func(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
		return slices.ContainsFunc(crashesOf(c, pod), func(p *lifecycle.ContainerRun) bool { return metDead(c, pod, p, r) })
	}},
	{killedWhileRouted, func(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
		container := killedBefore(pod, r.Done())
		return container != nil && r.Sent <= routedUntil(c, pod, container)
	}},
	{inFlightCut, func(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
		main := pod.Main()
		if heldUpInProxy(c, pod, main) && calledInVain(pod, r.Sent, r.Done()) {
			return false
		}
		return pod.Stopped(main) && r.Sent < main.Signalled-lifecycle.UnderWay && r.Done() >= main.Signalled && r.Done() <= main.Exited+skew
	}},
	{stoppedWhileRouted, func(_ *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
		return calledInVain(pod, r.Sent, r.Done())
	}},
	{keepAliveCut, func(_ *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
		main := pod.Main()
		closed, _ := pod.StoppedListening()
		return pod.Stopped(main) && r.Done() >= min(closed, main.Exited)-overtaking && r.Sent <= main.Exited+skew
	}},
	{errorsWhileStopping, func(_ *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
		main := pod.Main()
		return pod.Stopped(main) && r.Done() >= main.Signalled-overtaking && r.Sent <= main.Exited
	}},
	{stoppedWhileRouted, func(_ *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
		return calledInVain(pod, r.Sent-backingOff, r.Sent)
	}},
	{readyButNotServing, func(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
		fault := c.FaultAt(pod.Created)
		return pod.ListedBeforeListening() && pod.Listed.Holds(r.Done()) && fault > 0 && fault == c.FaultAt(r.Done())
	}},
}

// calledInVain reports whether the frontend tried to connect to a pod that had closed its port, within a stretch.
func calledInVain(pod *lifecycle.Pod, from, to history.Micros) bool {
	closed, _ := pod.StoppedListening()
	return pod.Stopped(pod.Main()) && pod.CalledWithin(max(from, closed)-overtaking, to+overtaking)
}

// claimViaFrontend returns a nil rule if no cause fits.
func claimViaFrontend(c *lifecycle.Cell, r history.Request) (*Rule, *lifecycle.Pod) {
	for _, rule := range []*Rule{versionSkew, migrationBreaksOld, newBeforeMigration, rollbackBroken} {
		if pod, ok := rule.claim(c, r); ok {
			return rule, pod
		}
	}
	outage := outageNear(c, r)
	for _, cause := range viaFrontend {
		for _, pod := range slices.Backward(c.PodsAround(r.Sent)) {
			// Long after a pod has left, the route falls back to it only because it has no other.
			fallenBackTo := outage != nil && r.Sent > pod.Listed.End()+c.RouteLag
			if !fallenBackTo && cause.claim(c, pod, r) {
				return cause.rule, pod
			}
		}
	}
	if outage != nil {
		return noReadyEndpoints, nil
	}
	return nil, nil
}
