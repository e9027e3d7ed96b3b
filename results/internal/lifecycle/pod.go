package lifecycle

import (
	"math"
	"slices"
	"sort"

	"kindsoak/results/history"
)

// Never is the time of what did not happen. It is later than every real time, and lengths can be added to it.
const Never history.Micros = math.MaxInt64 / 4

// Pod is the life of one pod.
type Pod struct {
	Name, Node string
	// Release is empty unless the cell tests a release.
	Release history.Release
	// Ready is when it first was.
	Created, Ready, Deleted, Gone history.Micros
	Grace                         history.Micros
	// ContainerRuns are in the order of their start. A restarted container has several.
	ContainerRuns []*ContainerRun
	// Readiness is when the pod was Ready, and Listed when it was a ready endpoint.
	Readiness, Listed Spans
	// InRouter is when it was one of the router's servers.
	InRouter Spans

	// WhyUnscheduled is what the scheduler last said, if it found no node.
	WhyUnscheduled string

	// FirstRouted and LastRouted are when the route chose the pod for a request, as the client's traffic shows it.
	FirstRouted, LastRouted history.Micros
	// FirstServed is when the earliest request that it served was sent, and LastServed when the latest ended.
	FirstServed, LastServed history.Micros
	// FirstPrompt is FirstServed for the requests that it answered within promptAnswer.
	FirstPrompt history.Micros
	// LastAccepted is when the last request that it served on a new connection was sent.
	LastAccepted history.Micros
	// FirstFailures is when its three earliest failed requests were sent, in order.
	FirstFailures [3]history.Micros
	// LastFailed is when its latest failed request ended.
	LastFailed history.Micros
	// Errors are the failing statuses of the requests that were sent to it.
	Errors map[history.Outcome]*Errors
	// RefusesOwnJourneys has the ways in which it refused steps of journeys that had been to no other pod.
	RefusesOwnJourneys []history.Outcome
	// Eviction is Kubernetes' event, if the kubelet evicted the pod.
	Eviction *history.Event
	// IdleClosed is the last time that it closed a connection in use without warning, if it did.
	IdleClosed *history.Event

	// hookEvents are those in which Kubernetes tells that a preStop hook failed.
	hookEvents []history.Event
	containers []history.Container
	// calls are those of a frontend, in order.
	calls        []history.Micros
	uninstalled  bool
	port         uint16
	portSeenOpen bool
	portClosed   history.Micros
	// failing counts its last requests that failed, and recoveries are when it served again after several.
	failing    int
	recoveries []history.Micros
	bursts     map[history.Outcome][]Burst
}

// Span is a stretch of time. To is Never while it lasts.
type Span struct{ From, To history.Micros }

// Spans are in order, and do not overlap.
type Spans []Span

func (s *Spans) set(on bool, at history.Micros) {
	open := len(*s) > 0 && (*s)[len(*s)-1].To == Never
	if on && !open {
		*s = append(*s, Span{at, Never})
	} else if !on && open {
		(*s)[len(*s)-1].To = at
	}
}

// Holds reports whether a span includes the instant.
func (s Spans) Holds(at history.Micros) bool {
	for _, span := range s {
		if span.From <= at && at < span.To {
			return true
		}
	}
	return false
}

// Overlap reports whether a span includes any instant from one to the other.
func (s Spans) Overlap(from, to history.Micros) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i].To > from })
	return i < len(s) && s[i].From <= to
}

// End returns the end of the last span, or Never.
func (s Spans) End() history.Micros {
	if len(s) == 0 {
		return Never
	}
	return s[len(s)-1].To
}

func newPod(name string) *Pod {
	return &Pod{
		Name: name, Created: Never, Ready: Never, Deleted: Never, Gone: Never, portClosed: Never,
		FirstRouted: Never, LastRouted: -Never, FirstServed: Never, FirstPrompt: Never, LastServed: -Never, LastAccepted: -Never,
		FirstFailures: [3]history.Micros{Never, Never, Never}, LastFailed: -Never,
	}
}

// Main returns the latest run of the main container. If there was none, nothing ever happened to the one returned.
func (p *Pod) Main() *ContainerRun {
	main := newContainerRun(history.Container{})
	for _, container := range p.ContainerRuns {
		if !container.Sidecar {
			main = container
		}
	}
	return main
}

// Exited returns when the pod's last container exited, or Never.
func (p *Pod) Exited() history.Micros {
	if len(p.ContainerRuns) == 0 {
		return Never
	}
	var last history.Micros
	for _, container := range p.ContainerRuns {
		last = max(last, container.Exited)
	}
	return last
}

// Stopped reports whether the container was ended by its pod's deletion, rather than before it.
func (p *Pod) Stopped(container *ContainerRun) bool {
	return p.Deleted != Never && min(container.StopBegan(), container.Exited) >= p.Deleted
}

// backdateDeletion allows for a kubelet that acted on the deletion before our own watch delivered it.
func (p *Pod) backdateDeletion() {
	delivered := p.Deleted
	for _, container := range p.ContainerRuns {
		lead := 2 * history.Second
		if container.FailedProbe != nil { // The kubelet had another reason.
			lead = 100 * history.Millisecond
		}
		if began := container.StopBegan(); delivered != Never && began >= delivered-lead {
			p.Deleted = min(p.Deleted, began)
		}
	}
}

// container returns the container run that an event is about, or nil for an init container's.
func (p *Pod) container(event history.Event) *ContainerRun {
	var latest *ContainerRun
	for _, container := range p.ContainerRuns {
		if container.Name == event.Container {
			latest = container
		}
	}
	if latest != nil && (event.Kind != history.Started || latest.Exited == Never) {
		return latest
	}
	for _, container := range p.containers {
		if container.Name == event.Container {
			p.ContainerRuns = append(p.ContainerRuns, newContainerRun(container))
			return p.ContainerRuns[len(p.ContainerRuns)-1]
		}
	}
	return nil
}

// Crashed reports whether the container ended with no one asking it to.
func (p *Pod) Crashed(container *ContainerRun) bool {
	return container.Exited < p.Deleted && container.StopBegan() == Never && !container.KilledByFault()
}

// ListeningAt reports whether the port that load goes to was observed to be open.
func (p *Pod) ListeningAt(at history.Micros) bool {
	closed, observed := p.StoppedListening()
	return observed && at < closed-watchSlack
}

// CalledWithin reports whether a frontend is known to have opened a connection to the pod between two instants.
func (p *Pod) CalledWithin(from, to history.Micros) bool {
	i, _ := slices.BinarySearch(p.calls, from)
	return i < len(p.calls) && p.calls[i] <= to
}

// ListedBeforeListening reports whether the port was not open when the pod became an endpoint.
func (p *Pod) ListedBeforeListening() bool { return len(p.Listed) > 0 && !p.portSeenOpen }
