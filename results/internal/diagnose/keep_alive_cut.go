package diagnose

import (
	"fmt"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var keepAliveCut = register(&Rule{
	ID: finding.KeepAliveCut,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		// Behind a proxy that pools, a client's connection does not end at the pod.
		if c.Route.Pools || r.Connection != history.Reused || !wasCut(r) || r.Outcome.IsStatus() {
			return nil, false
		}
		pod, closed := closedBy(c, r.RoutedTo, r)
		// A timeout is a slow answer, unless the other end died silently.
		return pod, closed && (r.Outcome != history.Timeout || pod != nil && pod.Main().Exited <= r.Done())
	},
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		text := "a reload of the router closed connections that clients were using"
		if o.Pod != nil {
			text = "closed connections that clients were using as it stopped"
		}
		if idle := o.idleClosed; idle != nil && o.Failed+o.replayed == 0 {
			text = fmt.Sprintf("%s after deletion it closed an idle connection, %s after an answer that did not say "+
				"`Connection: close`", since(o.Pod.Deleted, idle.At), since(idle.Since, idle.At))
			if idle.Reason == "" {
				return text + "; a request sent at that instant would be cut. Clients retry a GET, but not a POST"
			}
			return text + fmt.Sprintf("; a %s sent at that instant fails, as clients do not retry it", idle.Reason)
		}
		if o.replayed > 0 && o.grpc {
			text += fmt.Sprintf("; the client silently retried %s that the server had not begun", count(o.replayed, "call"))
		} else if o.replayed > 0 {
			text += fmt.Sprintf("; the client silently retried %s, which it does not do for a POST", count(o.replayed, "request"))
		}
		if o.Failed > 0 {
			text += "; " + o.losses()
		}
		return text
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		switch {
		case o.grpc && o.Failed == 0:
			return remedy("none is needed: gRPC clients repeat a call that a GOAWAY has turned away")
		case o.grpc && o.Pod != nil:
			return remedy("have the server send GOAWAY and finish its calls before it closes, as GracefulStop does in grpc-go " +
				"and Stop does not: a preStop sleep does not help, as open connections stay on the pod")
		case o.Pod != nil && o.Failed > 0 && o.container().Killed == never && o.container().Signalled != never &&
			o.first < o.container().Signalled-closing:
			return finishAdvice(c, o) // These requests were in progress, so no header would have saved them.
		case o.idleClosed != nil:
			return remedy("on the stop signal, keep serving for a second or more and say `Connection: close` in every answer, " +
				"and only then close what is left. A preStop sleep does not help, as open connections stay on the pod")
		case o.Pod != nil:
			return noAdvice
		}
		return remedy("it is the router that closes these connections, as it reloads, so no manifest prevents it: " +
			"have clients repeat a request whose reused connection closed before any answer")
	},
})

// addIdleCloses finds the race on an idle connection where no request happened to meet it.
func (d *Diagnosis) addIdleCloses() {
	if d.cell.Route.PerRequest { // The client's connections end at the proxy.
		return
	}
	for pod, container := range stoppedContainers(d.cell) {
		if idle := pod.IdleClosed; idle != nil && idle.At >= container.StopBegan()-skew && !container.Lost {
			d.occurrence(keepAliveCut, pod, idle.At).idleClosed = idle
		}
	}
}

// RacesUnreplayed reports whether a request would have failed, had it been sent as the pod closed an idle connection.
func (o *Occurrence) RacesUnreplayed() bool { return o.idleClosed != nil && o.idleClosed.Reason != "" }

func explainsReplay(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
	return closedBy(c, r.CutBy, r)
}

// closedBy reports whether the other end of a request's connection was being stopped, or reloaded.
func closedBy(c *lifecycle.Cell, end history.Destination, r history.Request) (*lifecycle.Pod, bool) {
	if c.Route.Reloads {
		next, _ := slices.BinarySearch(c.Reloads, r.Sent-skew)
		return nil, next < len(c.Reloads) && c.Reloads[next] <= r.Done()+reaction && awaitedByRouter(c, r) == nil
	}
	pod := c.Pod(end)
	return pod, pod != nil && slices.ContainsFunc(pod.ContainerRuns, func(container *lifecycle.ContainerRun) bool {
		return pod.Stopped(container) && container.StopBegan() <= r.Done()
	})
}
