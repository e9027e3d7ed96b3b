package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// noticed is the longest that a kubelet is taken to need to report a dead container.
const noticed = 10 * history.Second

var crashed = register(&Rule{
	ID:         finding.Crashed,
	Unprovoked: true, CountsIfDisturbed: true,
	detect: func(c *lifecycle.Cell, found func(*lifecycle.Pod, history.Micros, string)) {
		for _, pod := range c.Pods {
			for _, container := range crashesOf(c, pod) {
				found(pod, container.Exited, crashEvidence(container))
			}
		}
	},
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		if pod := c.Pod(r.RoutedTo); pod != nil {
			return pod, slices.ContainsFunc(crashesOf(c, pod), func(container *lifecycle.ContainerRun) bool {
				// Without its sidecar, the main container may give any answer.
				return (isAbsence(r.Outcome) || container.Sidecar) && metDead(c, pod, container, r)
			})
		}
		if outage := outageNear(c, r); outage != nil && isAbsence(r.Outcome) {
			pod := downByCrash(c, outage.From)
			return pod, pod != nil
		}
		return nil, false
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		return "it was still down after a crash; " + o.losses()
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		container := crashesOf(c, o.Pod)[0]
		settings, _ := settingsOf(container)
		switch {
		case !outOfMemory(container):
			return remedy(fmt.Sprintf("container %s exits by itself, with code %d: begin with its last log lines; "+
				"no hook, probe or budget prevents that", container.Name, container.ExitCode))
		case settings.MemoryLimit == "":
			return remedy(fmt.Sprintf("container %s has no memory limit, and used up its node's: find what grows", container.Name))
		}
		return remedy(fmt.Sprintf("resources.limits.memory of container %s is %s, which this load exceeds: "+
			"raise it, or find what grows", container.Name, settings.MemoryLimit))
	},
})

// crashesOf leaves out those before any load, as of an application that waits in that way for its database.
func crashesOf(c *lifecycle.Cell, pod *lifecycle.Pod) []*lifecycle.ContainerRun {
	var crashes []*lifecycle.ContainerRun
	for _, container := range pod.ContainerRuns {
		if pod.Crashed(container) && container.Exited >= c.LoadBegan && !c.Reinstalls.Holds(container.Exited) {
			crashes = append(crashes, container)
		}
	}
	return crashes
}

// outOfMemory is false where the kernel killed only a child, long before.
func outOfMemory(container *lifecycle.ContainerRun) bool {
	return container.OutOfMemory >= container.Exited-reaction
}

func crashEvidence(container *lifecycle.ContainerRun) string {
	how := "exited"
	if outOfMemory(container) {
		how = "was killed for lack of memory"
	}
	text := fmt.Sprintf("container %s %s with exit code %d", container.Name, how, container.ExitCode)
	if container.Started != never {
		text += fmt.Sprintf(", %s after it started", since(container.Started, container.Exited))
	}
	if container.LastLogLines != "" {
		text += "; its last log lines: " + oneLine(container.LastLogLines)
	}
	return text
}

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", " | ") }

// metDead reports whether a request met a pod between a container's exit and the route's removal of it.
func metDead(c *lifecycle.Cell, pod *lifecycle.Pod, container *lifecycle.ContainerRun, r history.Request) bool {
	unlisted := container.Exited + 2*reaction
	for _, listed := range pod.Listed {
		if listed.From <= container.Exited && listed.To <= container.Exited+noticed {
			unlisted = max(unlisted, listed.To)
		}
	}
	// The runtime reports an exit only once the container's sockets have closed.
	return r.Done() >= container.Exited-2*skew && r.Sent <= unlisted+c.RouteLag+skew
}

// downByCrash returns a pod that was no endpoint at an instant because it had crashed, or nil.
func downByCrash(c *lifecycle.Cell, at history.Micros) *lifecycle.Pod {
	for _, pod := range slices.Backward(c.PodsAround(at)) {
		var last lifecycle.Span
		for _, listed := range pod.Listed {
			if listed.From <= at {
				last = listed
			}
		}
		endedIt := func(p *lifecycle.ContainerRun) bool { return last.From <= p.Exited && p.Exited <= last.To+skew }
		if last.To <= at && pod.Deleted > at && slices.ContainsFunc(crashesOf(c, pod), endedIt) {
			return pod
		}
	}
	return nil
}
