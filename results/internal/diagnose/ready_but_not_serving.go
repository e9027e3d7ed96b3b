package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// overtaking is by how much one request can reach a pod before another that was sent earlier.
const overtaking = 50 * history.Millisecond

var readyButNotServing = register(&Rule{
	ID: finding.ReadyButNotServing,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod := c.Pod(r.RoutedTo)
		if pod != nil && restartedFor(pod, r.Sent) != nil {
			return pod, isAbsence(r.Outcome)
		}
		if pod != nil && waitedForWarmUp(c, pod, r) {
			return pod, true
		}
		if pod == nil || offered(pod) > r.Sent+skew || r.Sent >= pod.FirstServed+overtaking {
			return nil, false
		}
		if r.Done() >= pod.Main().Signalled {
			return nil, false // It was stopped before it had its chance to answer.
		}
		// A stray error that happens to be a new pod's first answer is not a slow start.
		return pod, r.Connection == history.NotConnected || pod.FirstFailures[2] < pod.FirstServed
	},
	describe: func(c *lifecycle.Cell, o *Occurrence) string {
		if o.viaFrontend {
			return "it was listed by the Service before it had opened its port; " + o.losses()
		}
		if container := restartedFor(o.Pod, o.last); container != nil {
			return fmt.Sprintf("container %s was restarted, and got requests for %s before it could serve; %s",
				container.Name, since(container.Started, o.last), o.losses())
		}
		if waitedForWarmUp(c, o.Pod, o.example) {
			return fmt.Sprintf("Ready %s after its creation, but it was slow from its first answer on, and requests queued up; %s",
				since(o.Pod.Created, offered(o.Pod)), o.losses())
		}
		state, served := "Ready", "never served"
		if offered(o.Pod) < o.Pod.Ready-skew {
			state = "listed by the Service"
		}
		if o.Pod.FirstServed != never {
			served = fmt.Sprintf("first served %s later", since(offered(o.Pod), o.Pod.FirstServed))
		}
		return fmt.Sprintf("%s %s after its creation, but %s; %s",
			state, since(o.Pod.Created, offered(o.Pod)), served, o.losses())
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		main := o.Pod.Main()
		settings, known := settingsOf(main)
		probe := settings.Readiness
		switch {
		case !known:
			return noAdvice
		case c.Workload != nil && c.Workload.PublishesUnready:
			return unreadyPublished()
		case o.outcomes[history.Timeout] > o.Failed/2 && !o.viaFrontend && !o.Pod.ListedBeforeListening():
			return warmUpAdvice(c, main, probe)
		case probe == nil && settings.Startup != nil && restartedFor(o.Pod, o.last) != nil:
			return remedy(fmt.Sprintf("the startupProbe of container %s did not hold it back after a restart: "+
				"give it a readinessProbe too", main.Name),
				setIn(main.Name, finding.ReadinessProbe, c.ProbePath))
		case probe == nil:
			return remedy(fmt.Sprintf("container %s has no readinessProbe, so it gets requests as soon as it starts: "+
				"add an httpGet of a path that answers only once it can serve", main.Name),
				setIn(main.Name, finding.ReadinessProbe, c.ProbePath))
		case probe.PortOnly:
			return remedy(probeOf(main, history.Readiness, probe)+" shows no more than an open port: "+
				"make it an httpGet of a path that answers only once the application can serve",
				setIn(main.Name, finding.ReadinessProbe, c.ProbePath))
		}
		advice := probeOf(main, history.Readiness, probe) + " passes before the application can serve: " +
			"have it wait for all that requests need"
		if start := longestStart(c); start > probe.InitialDelay {
			advice += fmt.Sprintf(". If it becomes able to serve with no request to start that, you can also raise its initialDelaySeconds from %d to %d, which covers the slowest start seen",
				wholeSeconds(probe.InitialDelay), wholeSeconds(start+delayToSpare))
			return remedy(advice, setIn(main.Name, finding.ReadinessInitialDelay, wholeSeconds(start+delayToSpare)))
		}
		return remedy(advice)
	},
})

func waitedForWarmUp(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
	return r.Outcome == history.Timeout && r.Connection != history.NotConnected && r.Done() < pod.Main().Signalled && c.WarmingUp(pod, r.Sent)
}

// warmUpAdvice is for a pod that accepts its first requests and keeps them waiting. They may be what begins its warm-up,
// so it advises no delay.
func warmUpAdvice(c *lifecycle.Cell, main *lifecycle.ContainerRun, probe *history.Probe) finding.Remedy {
	passes := fmt.Sprintf("container %s has no readinessProbe", main.Name)
	if probe != nil {
		passes = probeOf(main, history.Readiness, probe) + " passes"
	}
	advice := remedy(passes + ", while its first requests wait for it to warm up: warm up before readiness passes, by doing " +
		"that work at the start and failing the probe until it is done")
	if c.ProbePath != "" && (probe == nil || probe.Action != "httpGet "+c.ProbePath) {
		advice.Text += fmt.Sprintf(", or by having the probe request %s, so that it makes the first request itself", c.ProbePath)
		advice.Patch = append(advice.Patch, setIn(main.Name, finding.ReadinessProbe, c.ProbePath))
	}
	return advice
}

// restartedFor returns the restarted container that had yet to serve its first request at an instant, or nil.
func restartedFor(pod *lifecycle.Pod, at history.Micros) *lifecycle.ContainerRun {
	for _, container := range pod.ContainerRuns {
		next := pod.Successor(container)
		if next == nil || at < next.Started || at >= min(next.StopBegan(), next.Exited) {
			continue
		}
		recovered := pod.RecoveredAfter(next.Started - skew)
		if at < recovered+overtaking && (recovered != never || pod.LastServed < next.Started) {
			return next
		}
	}
	return nil
}

// offered returns when the route was first told to use the pod. A Service can list one that is not Ready.
func offered(pod *lifecycle.Pod) history.Micros {
	if len(pod.Listed) == 0 {
		return pod.Ready
	}
	return min(pod.Ready, pod.Listed[0].From)
}

// longestStart is the longest that a container which began by failing took to serve.
func longestStart(c *lifecycle.Cell) history.Micros {
	var longest history.Micros
	for _, pod := range c.Pods {
		if pod.FirstFailures[0] < pod.FirstServed && pod.FirstServed != never {
			longest = max(longest, since(pod.Main().Started, pod.FirstServed))
		}
	}
	return longest
}
