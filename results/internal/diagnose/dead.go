package diagnose

import (
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// metKilled returns the pod whose container a request found dead, among those that a fault ended in one way.
func metKilled(c *lifecycle.Cell, r history.Request, way func(*lifecycle.ContainerRun) bool) (*lifecycle.Pod, bool) {
	if !isAbsence(r.Outcome) {
		return nil, false
	}
	met := func(pod *lifecycle.Pod) bool {
		return slices.ContainsFunc(pod.ContainerRuns, func(container *lifecycle.ContainerRun) bool {
			// A connection that was open stays with the pod, whatever the route has learnt.
			stuck := container.Lost && !c.Chose(r) && r.Sent < nextStart(pod, container)+reaction
			return way(container) && r.Done() >= container.Exited-2*skew && (stuck || r.Sent <= routedUntil(c, pod, container))
		})
	}
	if pod := c.Pod(r.RoutedTo); pod != nil {
		return pod, met(pod)
	}
	// A proxy that is still waiting for a server when the client gives up has named none.
	for _, pod := range c.PodsAround(r.Sent) {
		if c.Route.PerRequest && r.RoutedTo == "" && r.Latency >= skew && pod.InRouter.Holds(r.Sent) && met(pod) {
			return pod, true
		}
	}
	return nil, false
}

// routedUntil returns until when the route cannot have known that a container was dead.
func routedUntil(c *lifecycle.Cell, pod *lifecycle.Pod, container *lifecycle.ContainerRun) history.Micros {
	restarted := nextStart(pod, container)
	for _, listed := range pod.Listed {
		// The kubelet may start the next before it reports the last.
		if listed.From <= container.Exited && container.Exited <= listed.To+c.RouteLag && listed.To <= restarted+2*reaction {
			return listed.To + c.RouteLag + reaction
		}
	}
	return restarted + skew
}

func nextStart(pod *lifecycle.Pod, container *lifecycle.ContainerRun) history.Micros {
	if next := pod.Successor(container); next != nil {
		return next.Started
	}
	return never
}

// killedBefore returns the last of a pod's containers that a fault had ended by about an instant, or nil.
func killedBefore(pod *lifecycle.Pod, at history.Micros) *lifecycle.ContainerRun {
	var last *lifecycle.ContainerRun
	for _, container := range pod.ContainerRuns {
		if container.KilledByFault() && container.Exited <= at+skew {
			last = container
		}
	}
	return last
}

// InRoute returns for how long requests still went to a pod that a fault had left dead, if that is the cause.
func (o *Occurrence) InRoute() (history.Micros, bool) {
	if !o.Rule.Entry.Unavoidable || o.Pod == nil || o.routed.From == never {
		return 0, false
	}
	return since(o.death(), o.routed.To), true
}

// death is when the container that the occurrence is about ended.
func (o *Occurrence) death() history.Micros {
	if container := killedBefore(o.Pod, o.lastDone); container != nil {
		return container.Exited
	}
	return o.first
}

// unlistedAfter returns how long Kubernetes took to take the occurrence's pod from the endpoints, if it did.
func unlistedAfter(o *Occurrence) (history.Micros, bool) {
	for _, listed := range o.Pod.Listed {
		if listed.From <= o.death() && o.death() <= listed.To && listed.To <= o.last+noticed {
			return listed.To - o.death(), true
		}
	}
	return 0, false
}
