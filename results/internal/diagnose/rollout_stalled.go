package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var _ = register(&Rule{
	ID: finding.RolloutStalled,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for _, fault := range c.Faults {
			if expired := fault.SettleExpired; expired != nil {
				waited := since(fault.Start, expired.At)
				found(nil, fault.Start, fmt.Sprintf("%s after the %s began, %s", waited, fault.Kind, expired.Detail))
			}
		}
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		expired := c.Faults[o.Fault-1].SettleExpired.At
		for _, pod := range slices.Backward(c.PodsAround(expired)) {
			if pod.Created < expired && pod.Deleted > expired && !pod.Readiness.Holds(expired) {
				return stuckAdvice(c, pod)
			}
		}
		return noAdvice
	},
})

func stuckAdvice(c *lifecycle.Cell, pod *lifecycle.Pod) finding.Remedy {
	w, main := c.Workload, pod.Main()
	settings, _ := settingsOf(main)
	switch {
	case len(crashesOf(c, pod)) > 0:
		return remedy("a pod is not ready because it crashes: fix that first")
	case slices.ContainsFunc(pod.ContainerRuns, func(p *lifecycle.ContainerRun) bool { return killedByProbe(pod, p) }):
		return remedy("a pod is not ready because a probe has it restarted: fix that first")
	case w == nil:
		return noAdvice
	case pod.Node == "" && w.ExclusiveClaim != "":
		return remedy(fmt.Sprintf("the claim %s is ReadWriteOnce, so a new pod on another node waits for the old one to release "+
			"it, while the update waits for the new pod: strategy.type is RollingUpdate, so make it Recreate, "+
			"which costs an outage, or give each pod its own volume in a StatefulSet", w.ExclusiveClaim))
	case pod.Node == "" && w.Unavailable != nil && w.Unavailable.Pods == 0:
		full, none := "no node has room for one pod more", w.Unavailable.Field.String()
		if strings.Contains(pod.WhyUnscheduled, "anti-affinity") {
			full = "the pods' anti-affinity leaves no node for one pod more"
		}
		if w.Unavailable.Field.Value != "0" {
			none += fmt.Sprintf(", which with %d replicas rounds down to 0", w.Replicas)
		}
		return remedy(fmt.Sprintf("%s, and %s, so no old pod makes way: set maxUnavailable: 1", full, none),
			set(finding.MaxUnavailable, 1))
	case pod.Node == "":
		return remedy("no node takes the new pod: look at its affinity, host ports and requests")
	case settings.Readiness != nil && main.WhyUnready != "":
		return remedy(probeOf(main, history.Readiness, settings.Readiness) + " does not pass on the new pod: the fault's " +
			"timeline has its answers; if the pod is only slow, raise faults.deadline" +
			timeoutAdvice(settings.Readiness, main.WhyUnready))
	}
	return noAdvice
}
