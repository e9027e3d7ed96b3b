package diagnose

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var _ = register(&Rule{
	ID:          finding.RunningPodsFail,
	HitsAllPods: true,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod := c.Pod(r.RoutedTo)
		clientError := r.Outcome >= http.StatusBadRequest && r.Outcome < http.StatusInternalServerError
		if pod == nil || waitedForWarmUp(c, pod, r) || clientError && !isOverload(r.Outcome) || c.SharedBurstAt(r.Outcome, r.Done()) == nil {
			return nil, false
		}
		// A pod that is being stopped fails with the others for as long as it answers.
		return nil, r.Done() < pod.Main().Signalled || isOwnAnswer(c, pod, r)
	},
	describe: func(c *lifecycle.Cell, o *Occurrence) string {
		burst := burstOf(c, o)
		left := c.LastToLeave(burst.From)
		text := left.Name + " was stopped"
		if young := outrun(c, burst); young != nil {
			text += fmt.Sprintf(" %s after %s had become Ready", since(young.Ready, left.Left()), young.Name)
		}
		return fmt.Sprintf("%s; %s later the remaining pods began to fail, for %s; %s",
			text, since(left.Left(), burst.From), since(burst.From, burst.To), o.losses())
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		if wait := longestJoin(c); wait > 0 {
			return joinAdvice(c, wait)
		}
		if isOverload(burstOf(c, o).Outcome) && c.Workload != nil {
			return remedy(fmt.Sprintf("the other pods are too slow while one is away. If they wait for it, have them give up "+
				"sooner and use another; if they cannot carry its load, raise replicas from %d", c.Workload.Replicas))
		}
		return noAdvice
	},
})

func isOverload(outcome history.Outcome) bool {
	return outcome == history.Timeout || outcome == http.StatusTooManyRequests || outcome == http.StatusGatewayTimeout
}

// burstOf returns the one that the occurrence's last failure was part of.
func burstOf(c *lifecycle.Cell, o *Occurrence) (burst *lifecycle.Burst) {
	for _, outcome := range slices.Sorted(maps.Keys(o.outcomes)) {
		if burst = c.SharedBurstAt(outcome, o.lastDone); burst != nil {
			break
		}
	}
	return burst
}

// outrun returns the new pod that a rollout had counted on when it stopped the pod whose loss began a burst, or nil.
func outrun(c *lifecycle.Cell, burst *lifecycle.Burst) *lifecycle.Pod {
	left := c.LastToLeave(burst.From).Left()
	for _, pod := range slices.Backward(c.PodsAround(left)) {
		if pod.Ready <= left+skew && pod.Deleted > left && c.FaultAt(pod.Created) == c.FaultAt(left) {
			return pod
		}
	}
	return nil
}

// longestJoin is the longest from a new pod's readiness to the end of the failures. It is 0 if no rollout outran its
// pods, or if the failures also came when all the pods had long been Ready.
func longestJoin(c *lifecycle.Cell) (longest history.Micros) {
	for burst := range c.SharedBursts() {
		if young := outrun(c, burst); young != nil {
			longest = max(longest, since(young.Ready, burst.To))
		}
	}
	for burst := range c.SharedBursts() {
		left := c.LastToLeave(burst.From).Left()
		isYoung := func(pod *lifecycle.Pod) bool {
			return pod.Created > c.LoadBegan && pod.Ready <= left+skew && left <= pod.Ready+longest
		}
		if !slices.ContainsFunc(c.PodsAround(left), isYoung) {
			return 0
		}
	}
	return longest
}

// outrunByDrain returns a new pod that a drain had counted on too soon, or nil.
func outrunByDrain(c *lifecycle.Cell) *lifecycle.Pod {
	for burst := range c.SharedBursts() {
		if young := outrun(c, burst); young != nil {
			if fault := c.InjectedAt(young.Created); fault > 0 && c.Faults[fault-1].Cordoned != never {
				return young
			}
		}
	}
	return nil
}

func joinAdvice(c *lifecycle.Cell, wait history.Micros) finding.Remedy {
	const problem = "the rollout stopped the next pod before the previous one had rejoined its peers. Have the " +
		"readinessProbe pass only once a pod has joined and caught up"
	if young := outrunByDrain(c); young != nil {
		main := young.Main()
		needed := wholeSeconds(since(main.Started, young.Ready) + wait + delayToSpare)
		return remedy(fmt.Sprintf("%s, or set its initialDelaySeconds to %d, which covers the longest recovery seen. "+
			"minReadySeconds would hold back a rollout, but a drain failed in the same way, and that goes by readiness alone",
			problem, needed), setIn(main.Name, finding.ReadinessInitialDelay, needed))
	}
	var present history.Micros
	if c.Workload != nil {
		present = c.Workload.MinReady
	}
	needed := wholeSeconds(max(wait, present) + delayToSpare)
	return remedy(fmt.Sprintf("%s, or raise minReadySeconds from %d to %d, which covers the longest recovery seen. "+
		"Prefer the probe, as a drain ignores minReadySeconds", problem, wholeSeconds(present), needed), set(finding.MinReadySeconds, needed))
}
