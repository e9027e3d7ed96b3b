package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var _ = register(&Rule{
	ID: finding.PreStopFailed,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for pod, container := range stoppedContainers(c) {
			if !hookFailed(pod, container) {
				continue
			}
			hook := container.PreStop
			evidence := fmt.Sprintf("the hook of container %s failed %s after deletion: %s",
				container.Name, since(pod.Deleted, hook.Failed), oneLine(hook.Error))
			if !strings.Contains(hook.Error, hook.Output) {
				evidence += "; it printed: " + oneLine(hook.Output)
			}
			found(pod, hook.Failed, evidence)
		}
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		i := slices.IndexFunc(o.Pod.ContainerRuns, func(p *lifecycle.ContainerRun) bool { return hookFailed(o.Pod, p) })
		container := o.Pod.ContainerRuns[i]
		settings, known := settingsOf(container)
		said := container.PreStop.Error + container.PreStop.Output
		switch {
		case !known || settings.PreStop == nil:
			return noAdvice
		case settings.PreStop.Malformed != "":
			return remedy(fmt.Sprintf(`%s cannot run, as %s. Give each word its own argument, or use ["sh", "-c", "..."]`,
				hookOf(container), settings.PreStop.Malformed))
		case missingProgram.MatchString(said):
			return remedy(fmt.Sprintf("%s needs a program that the image lacks: add it, or if the hook only waits, "+
				"use lifecycle.preStop.sleep.seconds: %d, which needs none (from Kubernetes 1.30)",
				hookOf(container), max(neededDelay(c), wholeSeconds(settings.PreStop.Sleep))))
		}
		return remedy(fmt.Sprintf("%s runs, and fails: fix what it reports. "+
			"The kubelet does not try it again, and sends the stop signal at once", hookOf(container)))
	},
})

var missingProgram = regexp.MustCompile(`executable file not found|: not found|command not found|` +
	`exec: "[^"]+": stat .*no such file`)

// hookFailed is false of a hook that was cut off with its container, which fails only as a consequence.
func hookFailed(pod *lifecycle.Pod, container *lifecycle.ContainerRun) bool {
	hook := container.PreStop
	return pod.Stopped(container) && hook.Failed < min(hook.TimedOut, container.Signalled+skew, never) &&
		!usedUpGrace(pod, container) && !outlivedByHook(container)
}

// outlivedByHook is true of a container that exited while its hook still ran. The hook then gets SIGKILL.
func outlivedByHook(container *lifecycle.ContainerRun) bool {
	hook := container.PreStop
	killed := strings.Contains(hook.Error, "exited with 137") && container.Exited <= hook.Failed+skew
	exitedFirst := hook.Started < container.Exited && container.Exited < min(hook.Ended, hook.Failed, hook.TimedOut) &&
		container.Exited <= container.Signalled
	return (killed || exitedFirst) && container.Killed == never && !outOfMemory(container)
}
