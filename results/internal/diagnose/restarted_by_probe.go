package diagnose

import (
	"fmt"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var _ = register(&Rule{
	ID:         finding.RestartedByProbe,
	Unprovoked: true,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for _, pod := range c.Pods {
			for _, container := range pod.ContainerRuns {
				if killedByProbe(pod, container) {
					found(pod, container.Signalled, probeEvidence(pod, container))
				}
			}
		}
	},
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod := c.Pod(r.RoutedTo)
		if pod == nil || !isAbsence(r.Outcome) {
			return nil, false
		}
		for _, container := range pod.ContainerRuns {
			// The kubelet takes a second or two to report the exit, and then the route has its lag.
			if killedByProbe(pod, container) && r.Done() >= failingSince(container) && r.Sent <= container.Exited+2*reaction+c.RouteLag {
				return pod, true
			}
		}
		return nil, false
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		return "it was still down after a probe had it restarted; " + o.losses()
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		i := slices.IndexFunc(o.Pod.ContainerRuns, func(p *lifecycle.ContainerRun) bool { return killedByProbe(o.Pod, p) })
		container := o.Pod.ContainerRuns[i]
		settings, _ := settingsOf(container)
		kind, probe := container.FailedProbe.Probe, settings.Liveness
		if kind == history.Startup {
			probe = settings.Startup
		}
		if probe == nil {
			return noAdvice
		}
		name, slow := probeOf(container, kind, probe), timeoutAdvice(probe, container.FailedProbe.Detail)
		allows := wholeSeconds(probe.InitialDelay + probe.Period*history.Micros(probe.Threshold))
		switch {
		case kind == history.Startup:
			threshold := startAllowed(c, allows) / max(1, wholeSeconds(probe.Period))
			return remedy(fmt.Sprintf("%s allows %d s for a start, which took longer: raise its failureThreshold from %d to %d%s",
				name, allows, probe.Threshold, threshold, slow),
				setIn(container.Name, finding.StartupFailureThreshold, threshold))
		case o.Pod.FirstServed > container.Signalled && settings.Startup == nil:
			return remedy(fmt.Sprintf("%s allows %d s for a start, which took longer, and there is no startupProbe: "+
				"add one whose failureThreshold × periodSeconds covers the slowest start, such as %d s", name, allows, startAllowed(c, allows)),
				setIn(container.Name, finding.StartupProbe, startAllowed(c, allows)))
		case slow != "":
			timeout := wholeSeconds(max(3*probe.Timeout, 2*c.LongestAnswer))
			return remedy(fmt.Sprintf("%s times out while the pod is busy, and the restart only moves its load to the others: "+
				"answer it without waiting behind requests, or raise its timeoutSeconds from %d to %d (requests took up to %s)",
				name, wholeSeconds(probe.Timeout), timeout, c.LongestAnswer), setIn(container.Name, finding.LivenessTimeout, timeout))
		}
		return remedy(fmt.Sprintf("%s fails after the start is over: have it fail only where a restart helps, and not for "+
			"load or a dependency, or raise its failureThreshold from %d to %d", name, probe.Threshold, 3*probe.Threshold),
			setIn(container.Name, finding.LivenessFailureThreshold, 3*probe.Threshold))
	},
})

// startAllowed is a generous number of seconds for a start. One that was cut short does not show how long it takes.
func startAllowed(c *lifecycle.Cell, tooFew int64) int64 {
	seconds := max(60, 3*tooFew)
	for _, pod := range c.Pods {
		if started := pod.Main().Started; started < pod.Ready && pod.Ready != never {
			seconds = max(seconds, 2*wholeSeconds(pod.Ready-started))
		}
	}
	return seconds
}

// failingSince returns from when requests fail along with a probe: one that times out shows that the server was stuck.
func failingSince(container *lifecycle.ContainerRun) history.Micros {
	if timedOut(container.FailedProbe.Detail) {
		return container.ProbeFailingSince
	}
	return container.Signalled
}

func killedByProbe(pod *lifecycle.Pod, container *lifecycle.ContainerRun) bool {
	return container.FailedProbe != nil && container.Signalled != never && !pod.Stopped(container)
}

func probeEvidence(pod *lifecycle.Pod, container *lifecycle.ContainerRun) string {
	probe := container.FailedProbe
	text := fmt.Sprintf("the %s probe failed (%s), and the kubelet stopped container %s %s after the pod's creation",
		probe.Probe, probe.Detail, container.Name, since(pod.Created, container.Signalled))
	if container.Killed != never {
		text += fmt.Sprintf(", and killed it %s later", since(container.Signalled, container.Killed))
	}
	return text
}
