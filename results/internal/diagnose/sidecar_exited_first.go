package diagnose

import (
	"fmt"
	"maps"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var sidecarExitedFirst = register(&Rule{
	ID: finding.SidecarExitedFirst,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		if pod := c.Pod(r.RoutedTo); pod != nil && isOwnAnswer(c, pod, r) && outlivesSidecar(pod, r.Outcome) {
			sidecar := neededSidecar(pod, r.Outcome)
			return pod, sidecar != nil && r.Done() >= sidecar.Signalled && comesOfStopping(c, pod, r)
		}
		pod, ok := stopping(c, r)
		// The stopped sidecar fails its pod's readiness, which leaves the pod's node with no endpoint.
		if node, onlyNode := r.RoutedTo.Node(); onlyNode {
			pod = lastListedOn(c, node, r)
			ok = pod != nil && isAbsence(r.Outcome)
		}
		if !ok {
			return nil, false
		}
		sidecar := earlySidecar(pod)
		if sidecar == nil || r.Done() < sidecar.Signalled || r.Sent >= pod.Main().Exited {
			return nil, false
		}
		// A pod whose port outlives the sidecar was not reached through it.
		return pod, !pod.ListeningAt(sidecar.Exited+skew) || r.Outcome.IsStatus() && !isOwnAnswer(c, pod, r)
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		if o.upstream != nil {
			return fmt.Sprintf("container %s was stopped %s after deletion, while %s in front of it ran for %s more and answered with errors; %s",
				o.upstream.Name, since(o.Pod.Deleted, o.upstream.Signalled), o.Pod.Listener().Name, since(o.upstream.Signalled, o.Pod.Listener().Exited), o.losses())
		}
		sidecar, behind := blamedSidecar(o)
		main, effect := o.Pod.Main(), "could not be reached"
		if behind {
			effect = "answered with errors from then on"
		}
		return fmt.Sprintf("container %s was stopped %s after deletion, while %s ran for %s more and %s; %s",
			sidecar.Name, since(o.Pod.Deleted, sidecar.Signalled),
			main.Name, since(sidecar.Signalled, main.Exited), effect, o.losses())
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		if o.upstream != nil {
			return upstreamAdvice(c, o.Pod, o.upstream)
		}
		sidecar, behind := blamedSidecar(o)
		main, needed := o.Pod.Main(), max(wholeSeconds(longestStop(c)+delayToSpare), wholeSeconds(sleepOf(sidecar))+1)
		delay := fmt.Sprintf("give it a preStop sleep of %d s (it has no lifecycle.preStop)", needed)
		if hasHook(sidecar) {
			delay = fmt.Sprintf("lengthen %s to %d s", hookOf(sidecar), needed)
		}
		advice := withGrace(remedy(fmt.Sprintf("keep container %s up until %s has exited: make it a native sidecar "+
			"(an init container with restartPolicy: Always, from Kubernetes 1.29), or %s",
			sidecar.Name, main.Name, delay), setIn(sidecar.Name, finding.NativeSidecar, true)), o.Pod, needed)
		if behind && main.Signalled < sidecar.Exited+skew {
			advice.Text += fmt.Sprintf(". Both were signalled at once: errors that then remain are %s's own", main.Name)
		}
		return advice
	},
})

// upstreamAdvice keeps a server up for as long as the proxy in front of it passes on requests.
func upstreamAdvice(c *lifecycle.Cell, pod *lifecycle.Pod, upstream *lifecycle.ContainerRun) finding.Remedy {
	front := pod.Listener()
	needed := wholeSeconds(sleepOf(front))
	advice := fmt.Sprintf("container %s has no lifecycle.preStop: give it the same sleep of %d s as %s", upstream.Name, needed, front.Name)
	switch {
	case needed == 0 || sleepOf(upstream) >= sleepOf(front):
		needed = max(wholeSeconds(since(pod.Deleted, min(front.Exited, pod.Deleted+pod.Grace))+delayToSpare), wholeSeconds(sleepOf(upstream))+1, neededDelay(c))
		advice = fmt.Sprintf("have the preStop hook of container %s sleep %d s, so that it outlasts %s", upstream.Name, needed, front.Name)
	case hasHook(upstream):
		advice = fmt.Sprintf("lengthen %s to %d s, the same as %s", hookOf(upstream), needed, front.Name)
	}
	return withGrace(remedy(advice+", which passes requests to it", setIn(upstream.Name, finding.PreStopDelay, needed)), pod, needed)
}

// blamedSidecar also tells whether it is behind the main container, as a database proxy is, or in front.
func blamedSidecar(o *Occurrence) (sidecar *lifecycle.ContainerRun, behind bool) {
	for _, outcome := range slices.Sorted(maps.Keys(o.outcomes)) {
		if sidecar := neededSidecar(o.Pod, outcome); sidecar != nil && outlivesSidecar(o.Pod, outcome) {
			return sidecar, true
		}
	}
	return earlySidecar(o.Pod), false
}

// longestStop is the longest that a main container took to exit.
func longestStop(c *lifecycle.Cell) history.Micros {
	var longest history.Micros
	for pod, container := range stoppedContainers(c) {
		if !container.Sidecar && container.Exited != never {
			longest = max(longest, since(pod.Deleted, container.Exited))
		}
	}
	return longest
}

// outlivesSidecar reports whether the pod still answered with a status after one of its sidecars had exited.
func outlivesSidecar(pod *lifecycle.Pod, status history.Outcome) bool {
	errors := pod.Errors[status]
	return errors != nil && slices.ContainsFunc(pod.ContainerRuns, func(p *lifecycle.ContainerRun) bool {
		return p.Sidecar && pod.Stopped(p) && p.Exited < errors.Last()
	})
}

// neededSidecar returns a sidecar that stopped just as the main container began to answer with a status.
func neededSidecar(pod *lifecycle.Pod, status history.Outcome) *lifecycle.ContainerRun {
	main, errors := pod.Main(), pod.Errors[status]
	if errors == nil {
		return nil
	}
	// Only the errors after the last success can be caused by a missing sidecar.
	began := max(errors.First, pod.LastServed)
	// A 503 that follows its own signal is how an application says that it is stopping.
	if isUnavailable(status) && began >= main.Signalled-skew {
		return nil
	}
	for _, sidecar := range pod.ContainerRuns {
		withItsStop := began >= sidecar.Signalled-overtaking && began <= sidecar.Exited+reaction
		if sidecar.Sidecar && pod.Stopped(sidecar) && sidecar.Exited < main.Exited && withItsStop {
			return sidecar
		}
	}
	return nil
}

// earlySidecar returns a sidecar that stopped well before the main container, and took the pod's port with it.
func earlySidecar(pod *lifecycle.Pod) *lifecycle.ContainerRun {
	main := pod.Main()
	for _, sidecar := range pod.ContainerRuns {
		early := sidecar.Signalled+reaction <= main.Signalled || sidecar.Exited+reaction <= main.Exited
		unreached := pod.LastAccepted <= sidecar.Signalled+2*skew
		if sidecar.Sidecar && pod.Stopped(sidecar) && main.Exited != never && early && unreached {
			return sidecar
		}
	}
	return nil
}
