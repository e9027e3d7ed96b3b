package diagnose

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

const (
	never = lifecycle.Never
	// skew is how far apart two sources can put what is one moment.
	skew = 250 * history.Millisecond
	// reaction is how long a component under load may take to act on what it knows.
	reaction = history.Second
)

// isAbsence reports whether an outcome is one that a missing server causes, directly or through a proxy.
// Any other, such as a 500, is the application's own answer, and its timing proves nothing.
func isAbsence(outcome history.Outcome) bool {
	if outcome.IsStatus() {
		return isUnavailable(outcome) || outcome == http.StatusBadGateway || outcome == http.StatusGatewayTimeout
	}
	return outcome != history.OtherError
}

// isUnavailable is true of the status with which a server, or a proxy for it, says that it takes no requests.
func isUnavailable(outcome history.Outcome) bool {
	return outcome == http.StatusServiceUnavailable || outcome == history.GRPCUnavailable
}

// wasCut reports whether a request had a connection to a server, and lost it.
func wasCut(r history.Request) bool {
	return r.Connection != history.NotConnected && isAbsence(r.Outcome) && !isUnavailable(r.Outcome)
}

// stopping returns the pod that a request went to, if the request failed as they do when it is being stopped.
func stopping(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
	pod := c.Pod(r.RoutedTo)
	if pod == nil || r.Done() < pod.Deleted-skew || !isAbsence(r.Outcome) {
		return nil, false
	}
	// With no proxy on the way, a status shows that the pod was there to give it.
	return pod, c.Route.PerRequest || hasSidecar(pod) || !r.Outcome.IsStatus()
}

func hasSidecar(pod *lifecycle.Pod) bool {
	return slices.ContainsFunc(pod.ContainerRuns, func(p *lifecycle.ContainerRun) bool { return p.Sidecar })
}

// signalNames are for the words that the runtime logs.
var signalNames = map[string]string{
	"terminated": "SIGTERM", "quit": "SIGQUIT", "interrupt": "SIGINT", "hangup": "SIGHUP", "killed": "SIGKILL",
	"window changed": "SIGWINCH", "user defined signal 1": "SIGUSR1", "user defined signal 2": "SIGUSR2",
}

// signalNumbers are Linux's, for the signals that images name to stop with.
var signalNumbers = map[string]int{
	"SIGHUP": 1, "SIGINT": 2, "SIGQUIT": 3, "SIGUSR1": 10, "SIGUSR2": 12, "SIGTERM": 15, "SIGWINCH": 28,
}

func signalOf(container *lifecycle.ContainerRun) string {
	return cmp.Or(signalNames[container.Signal], "its stop signal")
}

// acceptedAfter reports whether a pod went on accepting after a request met it. A replay meets it long after the request was sent.
func acceptedAfter(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
	if c.Route.Pools {
		return pod.ListeningAt(r.Done() + skew)
	}
	met := r.Sent
	if r.Replays > 0 {
		met = r.Done()
	}
	return pod.LastAccepted > met+skew
}

// stoppedContainers yields the containers that were ended by their pod's deletion.
// It leaves out a pod that its kubelet evicted too, since that eviction sets a grace period of its own.
func stoppedContainers(c *lifecycle.Cell) iter.Seq2[*lifecycle.Pod, *lifecycle.ContainerRun] {
	return func(yield func(*lifecycle.Pod, *lifecycle.ContainerRun) bool) {
		for _, pod := range c.Pods {
			for _, container := range pod.ContainerRuns {
				if pod.Stopped(container) && pod.Eviction == nil && !yield(pod, container) {
					return
				}
			}
		}
	}
}

// losses returns the form "31 requests failed (29 refused, 2 reset)".
func (o *Occurrence) losses() string {
	var parts []string
	for _, outcome := range slices.Sorted(maps.Keys(o.outcomes)) {
		parts = append(parts, fmt.Sprintf("%d %s", o.outcomes[outcome], outcome))
	}
	text := fmt.Sprintf("%s failed (%s)", count(o.Failed, "request"), strings.Join(parts, ", "))
	if o.viaFrontend {
		text += ", which the frontend returned as a result"
	}
	if o.waited > 0 {
		text += fmt.Sprintf(", %d of them while the client waited to connect again", o.waited)
	}
	return text
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func since(from, to history.Micros) history.Micros { return max(0, to-from) }
