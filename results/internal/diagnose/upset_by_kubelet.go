package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// kubeletAftermath is for how long a kubelet is taken to be new.
const kubeletAftermath = 15 * history.Second

var _ = register(&Rule{
	ID:                finding.UpsetByKubelet,
	errorOnlyWithLoss: true,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for _, restart := range c.KubeletRestarts {
			for _, pod := range c.PodsAround(restart.At) {
				if what := upset(pod, restart); what != "" {
					found(pod, restart.At, what)
				}
			}
		}
	},
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		if !isAbsence(r.Outcome) {
			return nil, false
		}
		if pod := c.Pod(r.RoutedTo); pod != nil {
			for _, container := range pod.ContainerRuns {
				if stoppedByKubelet(c, pod, container) && r.Done() >= container.StopBegan() && r.Sent <= routedUntil(c, pod, container) {
					return pod, true
				}
			}
			return nil, false
		}
		node, toNode := r.RoutedTo.Node()
		if !toNode && outageNear(c, r) == nil {
			return nil, false
		}
		for _, pod := range c.PodsAround(r.Sent) {
			for i, ready := range pod.Readiness {
				unready := ready.To <= r.Sent+skew && r.Sent <= readyAgain(pod, i)+c.RouteLag+reaction
				if unready && (!toNode || pod.Node == node) && afterKubeletRestart(c, pod, ready.To) {
					return pod, true
				}
			}
		}
		return nil, false
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		return "it was still down after its kubelet had restarted; " + o.losses()
	},
})

// afterKubeletRestart reports whether a pod that no one had deleted had a new kubelet at an instant.
func afterKubeletRestart(c *lifecycle.Cell, pod *lifecycle.Pod, at history.Micros) bool {
	for _, restart := range c.KubeletRestarts {
		if follows(pod, restart, at) {
			return true
		}
	}
	return false
}

func follows(pod *lifecycle.Pod, restart lifecycle.KubeletRestart, at history.Micros) bool {
	return pod.Node == restart.Node && restart.At <= at && at < min(restart.At+kubeletAftermath, pod.Deleted)
}

func stoppedByKubelet(c *lifecycle.Cell, pod *lifecycle.Pod, container *lifecycle.ContainerRun) bool {
	return container.FailedProbe == nil && afterKubeletRestart(c, pod, container.StopBegan())
}

func readyAgain(pod *lifecycle.Pod, after int) history.Micros {
	if after+1 < len(pod.Readiness) {
		return pod.Readiness[after+1].From
	}
	return pod.Gone
}

// upset describes what happened to a pod when its kubelet restarted, or returns "".
func upset(pod *lifecycle.Pod, restart lifecycle.KubeletRestart) string {
	for _, container := range pod.ContainerRuns {
		if began := container.StopBegan(); container.FailedProbe == nil && follows(pod, restart, began) {
			return fmt.Sprintf("container %s was stopped %s after the kubelet of %s restarted",
				container.Name, since(restart.At, began), restart.Node)
		}
	}
	for i, ready := range pod.Readiness {
		if !follows(pod, restart, ready.To) {
			continue
		}
		length := "from then on"
		if again := readyAgain(pod, i); again != never {
			length = "for " + since(ready.To, again).String()
		}
		return fmt.Sprintf("was not Ready %s, %s after the kubelet of %s restarted",
			length, since(restart.At, ready.To), restart.Node)
	}
	return ""
}
