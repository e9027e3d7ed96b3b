package diagnose

import (
	"fmt"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var _ = register(&Rule{
	ID: finding.PreStopExceedsGrace,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, container := range stoppedContainers(c) {
			if usedUpGrace(pod, container) {
				found(pod, container.PreStop.Started, fmt.Sprintf(
					"the hook of container %s was still running when the grace period of %s ended", container.Name, pod.Grace))
			}
		}
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		i := slices.IndexFunc(o.Pod.ContainerRuns, func(p *lifecycle.ContainerRun) bool { return usedUpGrace(o.Pod, p) })
		return longHookAdvice(c, o.Pod, o.Pod.ContainerRuns[i])
	},
})

func longHookAdvice(c *lifecycle.Cell, pod *lifecycle.Pod, container *lifecycle.ContainerRun) finding.Remedy {
	grace := wholeSeconds(pod.Grace)
	settings, _ := settingsOf(container)
	if settings.PreStop == nil || settings.PreStop.Sleep < pod.Grace {
		return remedy(fmt.Sprintf("%s outlasts terminationGracePeriodSeconds, which is %d: "+
			"find what it waits for, and bound that or raise the period", hookOf(container), grace))
	}
	longer := wholeSeconds(settings.PreStop.Sleep + max(shutdownAllowed, c.LongestAnswer+reaction))
	advice := fmt.Sprintf("%s leaves no time to shut down: raise terminationGracePeriodSeconds from %d to %d", hookOf(container), grace, longer)
	if needed := neededDelay(c); needed+wholeSeconds(max(leastShutdown, c.LongestAnswer)) <= grace {
		advice += fmt.Sprintf(", or shorten the sleep to %d s, which is enough for %s", needed, slowestRoute(c))
	}
	return remedy(advice, set(finding.GracePeriod, longer))
}

// usedUpGrace is false of a forced deletion, which has no grace to use.
func usedUpGrace(pod *lifecycle.Pod, container *lifecycle.ContainerRun) bool {
	hook := container.PreStop
	over := min(hook.Ended, hook.Failed, container.Signalled)
	return pod.Grace > 0 && (hook.TimedOut != never || over != never && over-hook.Started >= pod.Grace)
}
