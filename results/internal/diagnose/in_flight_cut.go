package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// A closing listener also drops the connections that it had yet to accept, which says nothing of how requests are
// finished. A request is taken as accepted if it was sent lifecycle.UnderWay before the stop signal, or has
// outlasted the closing.
const closing = 500 * history.Millisecond

var inFlightCut = register(&Rule{
	ID:         finding.InFlightCut,
	claimFirst: cutBeforeTimeout,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		if pod := c.Pod(r.RoutedTo); pod != nil && cancelledAtLimit(c, pod, r) {
			return pod, true
		}
		pod, ok := stopping(c, r)
		if !ok || !wasCut(r) || inBacklog(c, pod, r) || c.Route.Pools && heldUpInProxy(c, pod, pod.Main()) {
			return nil, false
		}
		main := pod.Main()
		before := r.Sent < main.Signalled-lifecycle.UnderWay
		atLimit := before && r.Done() >= main.Signalled+closing && main.Killed == never
		if !c.Chose(r) && r.Sent > pod.Listed.End()+c.RouteLag && !atLimit {
			return nil, false // Only its reused connection brought it to this pod.
		}
		accepted := before || r.Sent < main.Exited-closing && r.Latency >= closing
		endedWithContainer := r.Done() >= main.Exited-skew && (r.Done() <= main.Exited+skew || r.Outcome == history.Timeout)
		// A server may end its workers at the signal, and itself only later.
		endedBySignal := r.Outcome != history.Timeout && before && r.Done() >= main.Signalled && r.Done() <= main.Exited+skew
		return pod, endedBySignal || accepted && r.Sent < main.Exited && endedWithContainer
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		container := o.container()
		var text string
		if o.upstream != nil {
			text = subjectOf(container) + ", behind the pod's proxy, "
		}
		if container.Signalled != never {
			text += fmt.Sprintf("was sent %s %s after deletion, and ", signalOf(container), since(o.Pod.Deleted, container.Signalled))
		}
		return fmt.Sprintf("%sexited with code %d, %s after deletion, with requests in progress for up to %s; %s", text,
			container.ExitCode, since(o.Pod.Deleted, container.Exited), since(o.first, container.Exited), o.losses())
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		container := o.container()
		switch {
		case container.Killed != never && usedUpGrace(o.Pod, container):
			return longHookAdvice(c, o.Pod, container)
		case container.Killed != never && o.Pod.Grace == 0:
			return noGraceAdvice(container)
		case container.Killed != never:
			grace := wholeSeconds(max(o.Pod.Grace, since(o.Pod.Deleted, container.Signalled)+c.LongestAnswer) + shutdownAllowed)
			return remedy(fmt.Sprintf("container %s was killed with requests in progress: have it stop accepting on %s, "+
				"and make terminationGracePeriodSeconds, which is %d, longer than its hook and its longest request (%s)",
				container.Name, signalOf(container), wholeSeconds(o.Pod.Grace), c.LongestAnswer), set(finding.GracePeriod, grace))
		case o.grpc:
			return remedy(fmt.Sprintf("container %s cuts its calls: have it finish them before it exits, "+
				"as GracefulStop does in grpc-go and Stop does not", container.Name))
		case container.Signalled == never:
			return remedy(fmt.Sprintf("%s ends the server with requests in progress: have it ask for a graceful stop, "+
				"such as `nginx -s quit` or `apachectl -k graceful-stop`, and wait for that", hookOf(container)))
		}
		return withWrapperDoubt(finishAdvice(c, o), container)
	},
})

func signalledWhileRouted(c *lifecycle.Cell, pod *lifecycle.Pod, container *lifecycle.ContainerRun) bool {
	return container.Signalled <= pod.Listed.End()+c.RouteLag+skew
}

// heldUpInProxy reports whether a request that seems to have been in progress more probably waited in a busy proxy, and
// was then refused. The proxy gives one status for both. If it was cut after all, that shows once the pod has a delay.
func heldUpInProxy(c *lifecycle.Cell, pod *lifecycle.Pod, container *lifecycle.ContainerRun) bool {
	return c.AnswersQuickly() && signalledWhileRouted(c, pod, container)
}

// inBacklog reports whether a connection waited for a stopping server that never accepted it.
func inBacklog(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
	signalled := pod.Main().Signalled
	// Connections are accepted in order, so one that was served later shows that this one was accepted.
	if !c.Chose(r) || !signalledWhileRouted(c, pod, pod.Main()) || pod.LastAccepted > r.Sent+overtaking {
		return false
	}
	// The kernel resets a connection whose request was never read, and closes the others in order.
	return r.Outcome == history.Reset && r.Sent >= signalled-closing || r.Sent >= signalled-lifecycle.UnderWay && r.Latency > c.LongestAnswer+skew
}

// cancelledAtLimit reports whether a server closed its port, waited, and then answered all that was left with an error.
func cancelledAtLimit(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
	main, errors := pod.Main(), pod.Errors[r.Outcome]
	closed, observed := pod.StoppedListening()
	return errors != nil && observed && pod.Stopped(main) && r.Sent < closed && r.Done() <= main.Exited+skew &&
		errors.First >= max(closed, main.Signalled)+closing && errors.Last() <= errors.First+skew && errors.Last() >= main.Exited-reaction &&
		!failsOneByOne(c, r.Outcome)
}

// failsOneByOne reports whether any stopping pod gave a status over a stretch of time, which a limit does not cause.
// A pod with few requests in progress cannot show that by itself.
func failsOneByOne(c *lifecycle.Cell, status history.Outcome) bool {
	return slices.ContainsFunc(c.Pods, func(pod *lifecycle.Pod) bool {
		errors := pod.Errors[status]
		return errors != nil && errors.First >= pod.Main().Signalled && errors.Last() > errors.First+closing
	})
}

// finishAdvice tells how to have a server finish its requests: by another signal, or else by its own setting.
func finishAdvice(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
	container := o.container()
	s, needed := serverOf(container), wholeSeconds(c.LongestAnswer+reaction)
	problem := fmt.Sprintf("%s cuts its requests on %s", subjectOf(container), signalOf(container))
	cure := fmt.Sprintf("have it stop accepting, and exit only once they are finished. A preStop delay of %d s would outlast "+
		"the longest request seen, but only on new connections", wholeSeconds(longestLag(c)+c.LongestAnswer+delayToSpare))
	if waited := since(container.Signalled, o.firstDone); waited >= closing && o.outcomes[history.Timeout] == 0 {
		problem = fmt.Sprintf("%s waits only about %d s for its requests after %s, and they take up to %s",
			subjectOf(container), wholeSeconds(waited-closing+1), signalOf(container), c.LongestAnswer)
		cure = fmt.Sprintf("raise the server's own limit on its shutdown to %d s", needed)
	}
	var patch []finding.Change
	switch {
	case s != nil:
		cure, patch = serverAdvice(s, container, needed, cure)
	case container.Programs == nil:
		cure += ". Or send the signal on which it does finish them (SIGWINCH for Apache httpd, SIGQUIT for nginx)"
	}
	return withGrace(remedy(problem+": "+cure, patch...), o.Pod, wholeSeconds(since(o.Pod.Deleted, container.Signalled))+needed)
}

// serverAdvice names the signal and the setting with which a server finishes requests of up to so many seconds.
func serverAdvice(s *server, container *lifecycle.ContainerRun, seconds int64, general string) (string, []finding.Change) {
	var steps []string
	var patch []finding.Change
	supervised := slices.ContainsFunc(container.Programs, func(p history.Program) bool { return strings.HasSuffix(p.String(), "supervisord") })
	switch {
	case s.signal == "":
	case supervised:
		steps = append(steps, "see that its section in supervisord's configuration has stopsignal="+strings.TrimPrefix(s.signal, "SIG"))
	case s.signal != signalOf(container):
		steps = append(steps, fmt.Sprintf("send it %s, with STOPSIGNAL in its image, with lifecycle.stopSignal (from Kubernetes "+
			"1.33, with the gate ContainerStopSignals and spec.os.name), or from a preStop hook that sleeps, sends it and waits", s.signal))
		patch = append(patch, setIn(container.Name, finding.StopSignal, s.signal))
	}
	if patch == nil || s.cutsByDefault {
		steps = append(steps, cmp.Or(strings.ReplaceAll(s.finish, "SECONDS", strconv.FormatInt(seconds, 10)), general))
	}
	return fmt.Sprintf("%s (%s)", strings.Join(steps, "; and "), s.docs), patch
}

// cutBeforeTimeout returns the stopping pod that held a request for long and then cut it, so that its replay ran out of time.
func cutBeforeTimeout(c *lifecycle.Cell, r history.Request) *lifecycle.Pod {
	if r.Replays == 0 || r.Outcome != history.Timeout || r.Connection == history.NotConnected {
		return nil
	}
	if pod, ok := explainsReplay(c, r); ok && pod != nil && pod.Main().Exited >= r.Sent+r.Latency/4 && pod.Main().Exited <= r.Done() {
		return pod
	}
	return nil
}
