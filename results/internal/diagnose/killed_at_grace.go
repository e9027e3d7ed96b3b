package diagnose

import (
	"fmt"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var killedAtGrace = register(&Rule{
	ID: finding.KilledAtGrace,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, container := range stoppedContainers(c) {
			if !killedAfterSignal(pod, container) {
				continue
			}
			evidence := fmt.Sprintf("container %s outlasted %s by %s, and was killed %s after deletion",
				container.Name, signalOf(container), since(container.Signalled, container.Killed), since(pod.Deleted, container.Killed))
			if number := c.FaultAt(pod.Deleted); number > 0 && c.Faults[number-1].Drained != never {
				drain := c.Faults[number-1]
				evidence += fmt.Sprintf("; the drain took %s", since(drain.Cordoned, drain.Drained))
			}
			found(pod, container.Killed, evidence)
		}
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		i := slices.IndexFunc(o.Pod.ContainerRuns, func(p *lifecycle.ContainerRun) bool { return killedAfterSignal(o.Pod, p) })
		container, grace := o.Pod.ContainerRuns[i], wholeSeconds(o.Pod.Grace)
		settings, known := settingsOf(container)
		closed, observed := o.Pod.StoppedListening()
		switch {
		case o.awaitedStreams:
			return remedy(waitingAdvice(o.Pod.Main()))
		case o.Pod.Grace == 0:
			return noGraceAdvice(container)
		case !known:
			return noAdvice
		case usedUpGrace(o.Pod, container):
			return longHookAdvice(c, o.Pod, container)
		case observed && !container.Sidecar && o.Pod.LastServed > max(closed+c.LongestAnswer+skew, container.Killed-reaction):
			return remedy(fmt.Sprintf("container %s closes its port, but the connections that are open keep bringing it requests, "+
				"so no grace period is long enough: once it has been signalled, have it say `Connection: close` in every answer",
				container.Name))
		case observed && !container.Sidecar && closed < container.Killed-skew:
			return remedy(fmt.Sprintf("container %s closes its port, and then waits for something: have it close idle "+
				"connections and bound its wait, or raise terminationGracePeriodSeconds, which is %d", container.Name, grace))
		case serverOf(container) != nil && serverOf(container).ignores != "":
			s := serverOf(container)
			return remedy(fmt.Sprintf("%s goes on after %s: %s (%s)", subjectOf(container), signalOf(container), s.ignores, s.docs))
		case len(history.PathToServer(container.Programs)) == 1:
			return remedy(fmt.Sprintf("%s gets %s itself, and goes on: have it handle that signal, as PID 1 has no default for it. "+
				"If it only needs longer, raise terminationGracePeriodSeconds, which is %d", subjectOf(container), signalOf(container), grace))
		case settings.Wrapper != "":
			return remedy(fmt.Sprintf("container %s %s: start the server itself, or with `exec`, so that it gets %s",
				container.Name, settings.Wrapper, signalOf(container)))
		}
		return remedy(fmt.Sprintf("container %s goes on after %s: have it handle that signal, as PID 1 has no default for "+
			"it, and have an entrypoint script end with `exec`. If it only needs longer, raise "+
			"terminationGracePeriodSeconds, which is %d", container.Name, signalOf(container), grace))
	},
})

func killedAfterSignal(pod *lifecycle.Pod, container *lifecycle.ContainerRun) bool {
	return pod.Stopped(container) && container.Killed != never && container.Signalled <= container.Killed
}
