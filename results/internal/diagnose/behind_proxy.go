package diagnose

import (
	"net/http"
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// hasProxy reports whether load reaches the application through a proxy in its own pod.
func hasProxy(pod *lifecycle.Pod) bool { return pod.Listener().Sidecar || runsProxy(pod.Listener()) }

// upstreamsOf returns the containers to which the pod's front container most probably passes requests.
func upstreamsOf(pod *lifecycle.Pod) []*lifecycle.ContainerRun {
	front := pod.Listener()
	if runsProxy(front) && runsApplicationServer(front) {
		return []*lifecycle.ContainerRun{front}
	}
	for _, likely := range []func(*lifecycle.ContainerRun) bool{
		runsApplicationServer,
		func(p *lifecycle.ContainerRun) bool { return !p.Sidecar },
		func(p *lifecycle.ContainerRun) bool { return history.PathToServer(p.Programs) != nil },
		// It may listen on a Unix socket, or the history may have no programs.
		func(p *lifecycle.ContainerRun) bool {
			return runsProxy(front) || p.Programs == nil && p.Exited < front.Exited
		},
	} {
		unlikely := func(p *lifecycle.ContainerRun) bool { return p.Name == front.Name || !pod.Stopped(p) || !likely(p) }
		if found := slices.DeleteFunc(slices.Clone(pod.ContainerRuns), unlikely); len(found) > 0 {
			return found
		}
	}
	return nil
}

// stoppedUpstream returns the container whose stop made the pod's own proxy answer a request with an error, or nil.
func stoppedUpstream(c *lifecycle.Cell, r history.Request) *lifecycle.ContainerRun {
	pod := c.Pod(r.RoutedTo)
	if pod == nil || !r.Outcome.IsStatus() || !isAbsence(r.Outcome) || !answeredByFront(c, pod.Listener(), r) {
		return nil
	}
	var last *lifecycle.ContainerRun
	for _, upstream := range upstreamsOf(pod) {
		// Some proxies answer 503 for a server that has gone. Before that, it is the server's own answer.
		errors := pod.Errors[r.Outcome]
		viaFrontend := isUnavailable(r.Outcome) && (!hasProxy(pod) || errors == nil || errors.First < upstream.Exited-2*skew)
		signalled := pod.Stopped(upstream) && upstream.Signalled <= r.Done()+overtaking
		if signalled && !viaFrontend && (last == nil || upstream.Signalled > last.Signalled) {
			last = upstream
		}
	}
	return last
}

// answeredByFront is false where the route's proxy can have answered, because the pod's own had stopped.
func answeredByFront(c *lifecycle.Cell, front *lifecycle.ContainerRun, r history.Request) bool {
	if !c.Route.PerRequest || r.Done() < front.Signalled {
		return true
	}
	s := serverOf(front)
	return s != nil && s.signal == signalOf(front) && r.Sent < front.Signalled && r.Outcome == http.StatusBadGateway
}

// claimBehindProxy ties the error of a pod's own proxy to what the container behind it did. It returns nil if none fits.
func claimBehindProxy(c *lifecycle.Cell, r history.Request, upstream *lifecycle.ContainerRun) *Rule {
	pod := c.Pod(r.RoutedTo)
	front := pod.Listener()
	frontSettings, _ := settingsOf(front)
	// A native sidecar always outlasts the others, so that is no fault of theirs.
	separate := upstream != front && !frontSettings.Native
	early := separate && upstream.Signalled+2*skew <= front.Signalled
	routed := c.Chose(r) && r.Sent <= pod.Listed.End()+c.RouteLag+skew
	// Once the route has stopped sending, no delay helps, and what arrives just after the signal is part of the same cut.
	inProgress := r.Sent < upstream.Signalled-lifecycle.UnderWay ||
		!early && !routed && pod.FirstFailures[0] < upstream.Signalled && r.Sent < upstream.Signalled+lifecycle.UnderWay
	switch {
	case inProgress && r.Done() <= upstream.Exited+skew && (!hasProxy(pod) || !routed || !heldUpInProxy(c, pod, upstream)):
		return inFlightCut
	case !hasProxy(pod):
		return nil
	case early, separate && !c.Chose(r):
		return sidecarExitedFirst
	case routed:
		return stoppedWhileRouted
	}
	return nil
}

// servingContainers returns the containers that must all stay up for the pod to answer. Native sidecars do so by themselves.
func servingContainers(pod *lifecycle.Pod) []*lifecycle.ContainerRun {
	all := []*lifecycle.ContainerRun{pod.Main()}
	if !hasProxy(pod) {
		return all
	}
	for _, container := range append(upstreamsOf(pod), pod.Listener()) {
		serves := container == pod.Listener() || runsApplicationServer(container) || history.PathToServer(container.Programs) != nil
		if settings, _ := settingsOf(container); serves && !settings.Native && !slices.Contains(all, container) {
			all = append(all, container)
		}
	}
	return all
}
