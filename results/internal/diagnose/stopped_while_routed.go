package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var stoppedWhileRouted = register(&Rule{
	ID: finding.StoppedWhileRouted,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		if node, ok := r.RoutedTo.Node(); ok {
			pod := lastListedOn(c, node, r)
			return pod, pod != nil && isAbsence(r.Outcome) && pod.Main().Signalled <= r.Done()
		}
		if pod := awaitedByRouter(c, r); pod != nil {
			return pod, isAbsence(r.Outcome)
		}
		pod, ok := stopping(c, r)
		if !ok || !c.Chose(r) || acceptedAfter(c, pod, r) {
			return nil, false // A pod that went on serving had not stopped.
		}
		for _, container := range pod.ContainerRuns {
			// A hook can be what closes the listener.
			if pod.Stopped(container) && container.StopBegan() <= r.Done() {
				return pod, true
			}
		}
		return nil, false
	},
	describe: func(c *lifecycle.Cell, o *Occurrence) string {
		return fmt.Sprintf("stopped accepting %s after deletion (inferred from the first failure); %s kept routing to the pod for %s more; %s",
			since(o.Pod.Deleted, o.first), c.Route.Title, since(o.first, o.last), o.losses())
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		return withWrapperDoubt(delayAdvice(c, o.Pod, o.began()), o.container())
	},
})

// awaitedByRouter returns the dead pod that the router must have been waiting for, when it hung up on a request.
// If a server cannot be reached in time, HAProxy closes a connection that has been used before, and so names no pod.
func awaitedByRouter(c *lifecycle.Cell, r history.Request) *lifecycle.Pod {
	hungUp := r.Replays > 0 || r.Connection == history.Reused && r.Outcome == history.EOF
	if !c.Route.PerRequest || !hungUp || r.Latency < skew || r.Outcome.Failed() && r.RoutedTo != "" {
		return nil
	}
	for _, pod := range c.PodsAround(r.Sent) {
		if pod.InRouter.Holds(r.Sent) && pod.Deleted <= r.Sent && pod.Exited() <= r.Sent+skew {
			return pod
		}
	}
	return nil
}

// lastListedOn returns the ready endpoint that a node had most recently, if it had none
// for the request and a balancer cannot be expected to have noticed.
func lastListedOn(c *lifecycle.Cell, node string, r history.Request) *lifecycle.Pod {
	var last *lifecycle.Pod
	for _, pod := range c.PodsAround(r.Sent) {
		switch left := pod.Listed.End(); {
		case pod.Node != node:
		case pod.Listed.Holds(r.Sent-c.RouteLag) && pod.Listed.Holds(r.Sent+skew):
			return nil
		case left <= r.Sent+skew && r.Sent <= left+c.RouteLag+reaction && (last == nil || left > last.Listed.End()):
			last = pod
		}
	}
	return last
}
