package diagnose

import (
	"fmt"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// outageAdvice gives the remedy for whatever left the Service with no ready pod.
func outageAdvice(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
	if o.Pod != nil {
		return remedy(fmt.Sprintf("under externalTrafficPolicy: Local, a node drops traffic once it has no pod to use, and %s "+
			"takes up to %s to notice: keep readiness passing for %d s after deletion (which helps from Kubernetes "+
			"1.26), or set the policy to Cluster", slowestRoute(c), longestLag(c), neededDelay(c)))
	}
	outage := outageNear(c, history.Request{Sent: o.began()})
	if outage == nil {
		return noAdvice
	}
	if advice := killedAdvice(c, outage.From); advice.Text != "" {
		return advice
	}
	for _, pod := range c.PodsAround(outage.From) {
		if lostReadiness(pod, outage.From+skew) {
			return readinessAdvice(c, pod, outage.From)
		}
	}
	number := c.FaultAt(outage.From)
	if slices.ContainsFunc(c.PodsAround(outage.From), func(pod *lifecycle.Pod) bool { return droppedWhileReady(pod, outage.From) }) {
		return remedy("the Service dropped pods that were ready, as its selector, its port's name or a named targetPort changed " +
			"before any pod matched: make such a change in two releases, the first giving the pods both the old and the " +
			"new labels and port names, and keep the name of the Service's own port")
	}
	if c.Workload == nil || number == 0 {
		return noAdvice
	}
	return spareAdvice(*c.Workload, c.Faults[number-1])
}

// killedAdvice is for an outage that began because a fault had left the last pods dead.
func killedAdvice(c *lifecycle.Cell, at history.Micros) finding.Remedy {
	for _, pod := range c.PodsAround(at) {
		container := killedBefore(pod, at)
		switch {
		case container == nil || c.Workload == nil || c.FaultAt(container.Exited) != c.FaultAt(at):
		case c.Workload.Replicas == 1:
			return remedy("replicas is 1, so no pod serves while that one is dead: raise it to 2, on different nodes",
				set(finding.Replicas, 2))
		case container.Lost:
			return remedy(fmt.Sprintf("all pods were on %s when it died: spread them, "+
				"with topologySpreadConstraints or podAntiAffinity on kubernetes.io/hostname", pod.Node))
		}
	}
	return noAdvice
}

// droppedWhileReady is true of a pod that left the endpoints at that time, although it was ready and not deleted.
func droppedWhileReady(pod *lifecycle.Pod, at history.Micros) bool {
	leftThen := func(listed lifecycle.Span) bool { return listed.To == at }
	return slices.ContainsFunc(pod.Listed, leftThen) && pod.Readiness.Holds(at+skew) && pod.Deleted > at+skew
}

// lostReadiness is true of a pod that has been Ready and no longer is, although no one has deleted it.
func lostReadiness(pod *lifecycle.Pod, at history.Micros) bool {
	return pod.Ready < at && !pod.Readiness.Holds(at) && at < pod.Deleted
}

func readinessAdvice(c *lifecycle.Cell, pod *lifecycle.Pod, at history.Micros) finding.Remedy {
	for _, container := range pod.ContainerRuns {
		if container.Exited <= at+skew && container.Exited >= at-noticed {
			return remedy(fmt.Sprintf("container %s was restarted while no other pod was ready: fix what restarts it", container.Name))
		}
	}
	container := pod.Main()
	for _, other := range pod.ContainerRuns {
		if container.WhyUnready == "" && other.WhyUnready != "" {
			container = other
		}
	}
	if container.WhyUnready == "" && c.Boots.Holds(at) {
		return remedy("no probe failed: Kubernetes marked the pods as not ready while a part of the cluster was starting, as it " +
			"does when it misses their nodes' heartbeats. The fault's timeline has its events")
	}
	const cure = "have it depend only on the pod itself, and not on what all pods share"
	settings, _ := settingsOf(container)
	probe := settings.Readiness
	if probe == nil {
		return remedy(fmt.Sprintf("the readiness probe of container %s fails on pods that still run: %s", container.Name, cure))
	}
	advice := fmt.Sprintf("%s fails on pods that still run: %s", probeOf(container, history.Readiness, probe), cure)
	var patch []finding.Change
	if failure := longestUnready(c); failure > 0 && probe.Period > 0 {
		outlasting := probe.Threshold + int((failure+probe.Period-1)/probe.Period) + 1
		advice += fmt.Sprintf(", or raise its failureThreshold from %d to %d, which outlasts the longest failure seen (%s)",
			probe.Threshold, outlasting, failure)
		patch = append(patch, setIn(container.Name, finding.ReadinessFailureThreshold, outlasting))
	}
	return remedy(advice+timeoutAdvice(probe, container.WhyUnready), patch...)
}

// longestUnready is the longest that a pod took to become Ready again.
func longestUnready(c *lifecycle.Cell) history.Micros {
	var longest history.Micros
	for _, pod := range c.Pods {
		for i := 1; i < len(pod.Readiness); i++ {
			longest = max(longest, pod.Readiness[i].From-pod.Readiness[i-1].To)
		}
	}
	return longest
}

// spareAdvice names the setting that let a fault stop every pod at once.
func spareAdvice(w history.Workload, fault *lifecycle.Fault) finding.Remedy {
	const addBudget = "add a PodDisruptionBudget with maxUnavailable: 1"
	updated, drained := fault.Kind == history.Redeploy, fault.Cordoned != never
	switch {
	case w.ExclusiveClaim != "" && (w.Replicas == 1 || updated):
		return remedy(fmt.Sprintf("only one node can mount the claim %s, so no pod can stand in while another is replaced: "+
			"accept the outage, or give the pods storage that they can share, or each its own in a StatefulSet",
			w.ExclusiveClaim))
	case updated && w.Recreate:
		return remedy("strategy.type is Recreate, which stops every pod before it starts one: "+
			"make it RollingUpdate, with maxUnavailable: 0 and maxSurge: 1",
			set(finding.StrategyType, "RollingUpdate"), set(finding.MaxUnavailable, 0), set(finding.MaxSurge, 1))
	case updated && w.Unavailable != nil && w.Unavailable.Pods >= w.Replicas:
		return remedy(fmt.Sprintf("%s, which lets an update stop every pod at once: make it 0, and maxSurge 1", w.Unavailable.Field),
			set(finding.MaxUnavailable, 0), set(finding.MaxSurge, 1))
	case w.Replicas == 1 && w.Budget == nil:
		return remedy("replicas is 1, so no pod serves while it is replaced: raise it to 2, and "+addBudget,
			set(finding.Replicas, 2), set(finding.BudgetMaxUnavailable, 1))
	case w.Replicas == 1:
		return remedy("replicas is 1, so no pod serves while it is replaced: raise it to 2",
			set(finding.Replicas, 2))
	case drained && w.Budget == nil:
		return remedyIn(budgetOf(w), "no disruption budget covers the pods, so a drain evicts all that share a node at once: "+addBudget,
			set(finding.BudgetMaxUnavailable, 1))
	case drained && w.Budget.Pods >= w.Replicas:
		return remedyIn(budgetOf(w), fmt.Sprintf("in the budget %s, %s, which lets a drain evict all %d pods at once: "+
			"set maxUnavailable: 1 in its place", w.Budget.Name, w.Budget.Field, w.Replicas),
			set(finding.BudgetMaxUnavailable, 1))
	}
	return noAdvice
}
