// Package lifecycle rebuilds the lives of a cell's pods and faults from the cluster's side of its history.
// It is given neither the workload's name nor what is expected of it, and ignores what the application says of itself.
package lifecycle

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"kindsoak/results/history"
)

// Cell is what happened in one cell.
type Cell struct {
	Route    history.Traits
	RouteLag history.Micros
	// PublishedLag is nil unless the real route is slower than the one that was measured.
	PublishedLag *history.PublishedLag
	// Workload is nil if the history does not describe it.
	Workload *history.Workload
	// Journey is nil unless the load was made of journeys. Steps is indexed by a request's Step.
	Journey *history.Journey
	Steps   [math.MaxUint8 + 1]StepTally
	// LoadBegan is when the first request was sent, and LongestAnswer the longest that a good one took.
	LoadBegan, LongestAnswer history.Micros
	// LoadEnded is when the last was sent.
	LoadEnded history.Micros
	// ProbePath is the path of the load, if a probe could request it too.
	ProbePath string
	// Pods are in the order of their creation.
	Pods   []*Pod
	Faults []*Fault
	// Reloads are when the router changed its servers.
	Reloads []history.Micros
	// Outages are when the Service had no ready endpoint.
	Outages Spans
	// Boots are when a node or the control plane was meant to be starting, which takes all the CPU that there is.
	Boots           Spans
	NodeLosses      []NodeLoss
	KubeletRestarts []KubeletRestart
	// Failing is from the first failed request until the last had ended.
	Failing Span

	// TestsRelease is set if the faults are upgrades, and each pod's release is known.
	TestsRelease bool
	// Reinstalls are when the application was installed afresh, with no load.
	Reinstalls Spans
	Resets     []Reset
	jobs       []*Job
	scalings   []history.Event
	// OnlyReleasesDisagree is set if pods reject what another release handed out, and not what their own did.
	OnlyReleasesDisagree bool

	// answers counts the good ones, and longAnswers those of them that took UnderWay or more.
	answers, longAnswers int64

	rejections map[handover]int64
	// syncs are when a kube-proxy put its rules in place, and drops when a balancer dropped each node.
	syncs []history.Micros
	drops map[string][]history.Micros

	byName map[string]*Pod
	events Sorter[history.Event]
	// usualErrors are the statuses that pods also answer with in the middle of their lives.
	usualErrors []history.Outcome
	// listed has the pods that are ready endpoints, as of the last event applied.
	listed       map[*Pod]bool
	eras         []era
	sharedBursts map[history.Outcome][]Burst
}

// Fault is one fault. It lasts until the next one starts.
type Fault struct {
	// Number counts from 1.
	Number int
	Kind   history.FaultKind
	Node   string
	Timing history.Timing
	// Start is when its preparation began, if it had one, and otherwise when it was Injected.
	Start, Injected, Settled history.Micros
	// Confirmed is set once all of it has been injected.
	Confirmed bool
	// Drained is when a drain was over. Its cordon may have been lifted earlier.
	Cordoned, Drained history.Micros
	// DrainExpired and SettleExpired are the events, if the fault ran into its deadline.
	DrainExpired, SettleExpired *history.Event
	// Refusals are those of the pods that never were evicted.
	Refusals []history.Event
	// OnMachines is set if it went past the API, and so need not have deleted a pod. Victim is the container that it killed.
	OnMachines bool
	Victim     *ContainerRun
	Upgraded   bool

	cycle Cycle
}

// New returns an empty Cell. Give it every event and request, roughly in the order of time, and then call Finish.
func New(route history.Traits, routeLag history.Micros, published *history.PublishedLag) *Cell {
	c := &Cell{
		Route: route, RouteLag: routeLag, PublishedLag: published, LoadBegan: Never, Failing: Span{Never, -Never},
		byName: map[string]*Pod{}, listed: map[*Pod]bool{}, drops: map[string][]history.Micros{},
	}
	c.events = Sorter[history.Event]{At: func(event *history.Event) history.Micros { return event.At }, Emit: c.apply}
	c.Outages.set(true, -Never)
	return c
}

// Event adds an event.
func (c *Cell) Event(event history.Event) {
	irrelevant := event.Kind == history.KubernetesEvent && !slices.Contains([]string{hookFailedReason, evictedReason, unscheduledReason}, event.Reason)
	aboutOthers := event.Kind == history.OtherWorkloadFailed || event.Kind == history.EgressBlocked
	if event.Source != history.FromTarget && !irrelevant && !aboutOthers {
		c.events.Add(event)
	}
}

// Request adds a request.
func (c *Cell) Request(request history.Request) {
	served := !request.Outcome.Failed()
	c.LoadBegan, c.LoadEnded = min(c.LoadBegan, request.Sent), max(c.LoadEnded, request.Sent)
	if !served {
		c.Failing = Span{min(c.Failing.From, request.Done()), max(c.Failing.To, request.Done())}
	} else if request.Replays == 0 { // A replayed request has the time of two.
		c.noteAnswer(request.Latency)
	}
	c.noteRejection(request)
	if _, onlyNode := request.RoutedTo.Node(); onlyNode || request.RoutedTo == "" || request.IsMissingAsset() {
		return
	}
	pod := c.pod(string(request.RoutedTo))
	pod.noteOutcome(request)
	c.noteStep(pod, request)
	if served {
		pod.FirstServed, pod.LastServed = min(pod.FirstServed, request.Sent), max(pod.LastServed, request.Done())
		if request.Latency <= promptAnswer {
			pod.FirstPrompt = min(pod.FirstPrompt, request.Sent)
		}
	} else {
		pod.addFailure(request)
		pod.addToBurst(request)
	}
	if c.Chose(request) {
		pod.FirstRouted, pod.LastRouted = min(pod.FirstRouted, request.Sent), max(pod.LastRouted, request.Sent)
		// For a client that it knows, the router may use a connection that the pod accepted long ago.
		if served && request.Connection != history.Reused && !c.Route.Pools {
			pod.LastAccepted = max(pod.LastAccepted, request.Sent)
		}
	}
}

// Chose reports whether the route picked a pod for this very request, rather than for an earlier one on its connection.
func (c *Cell) Chose(request history.Request) bool {
	return request.Connection != history.Waiting && (c.Route.PerRequest || request.Connection != history.Reused)
}

// Finish derives what needs the whole of the history.
func (c *Cell) Finish() {
	c.events.Finish()
	if c.Route.Worker && c.LoadBegan == Never && len(c.Faults) > 0 { // A worker that nothing feeds is judged from the first fault.
		c.LoadBegan = c.Faults[0].Start
	}
	for _, pod := range c.Pods {
		pod.backdateDeletion()
		pod.believeHookEvents()
		slices.Sort(pod.recoveries)
		c.noteUsualErrors(pod)
	}
	c.divideIntoEras()
	c.finishCycles()
	c.compareRejections()
	c.findResets()
	c.findSharedBursts()
}

func (c *Cell) apply(event history.Event) {
	switch {
	case c.applyToRelease(event):
	case event.Source == history.FromHarness:
		c.applyToFault(event)
	case event.Kind == history.Described:
		c.Workload = event.Workload
	case event.Kind == history.RouteSynced:
		c.syncs = append(c.syncs, event.At)
	case event.Kind == history.RouteRemoved && event.Pod == "":
		c.drops[event.Node] = append(c.drops[event.Node], event.At)
	case event.Source == history.FromProxy && event.Pod != "":
		c.Reloads = append(c.Reloads, event.At)
		c.pod(event.Pod).InRouter.set(event.Kind == history.RouteAdded, event.At)
	case event.Pod != "":
		pod := c.pod(event.Pod)
		if c.applyToPod(pod, event); pod.Listed.Holds(event.At) {
			c.listed[pod] = true
		} else {
			delete(c.listed, pod)
		}
		c.Outages.set(len(c.listed) == 0, event.At)
	}
}

func (c *Cell) pod(name string) *Pod {
	pod := c.byName[name]
	if pod == nil {
		pod = newPod(name)
		c.byName[name] = pod
	}
	return pod
}

func (c *Cell) applyToPod(pod *Pod, event history.Event) {
	if event.Kind == history.PodDeleted && c.Reinstalls.Holds(event.At) {
		pod.uninstall(event.At)
	}
	if pod.uninstalled {
		return
	}
	switch event.Kind {
	case history.PodCreated:
		pod.Created, pod.Release, pod.containers = event.At, event.Release, event.Containers
		c.Pods = append(c.Pods, pod)
	case history.PodPlaced:
		pod.Node = event.Node
	case history.PodReady:
		pod.Ready = min(pod.Ready, event.At)
		pod.Readiness.set(true, event.At)
	case history.PodUnready:
		pod.Readiness.set(false, event.At)
	case history.PodDeleted:
		pod.Deleted, pod.Grace = event.At, event.Grace
	case history.PodGone:
		pod.Gone = event.At
		pod.Readiness.set(false, event.At)
	case history.Called:
		pod.calls = append(pod.calls, event.At)
		pod.FirstRouted, pod.LastRouted = min(pod.FirstRouted, event.At), event.At
	case history.IdleClosed:
		pod.IdleClosed = new(event)
	case history.PortOpen:
		pod.portSeenOpen, pod.port = true, event.Port
	case history.PortClosed:
		pod.portClosed = event.At
	case history.EndpointChanged, history.EndpointGone:
		pod.Listed.set(event.Endpoint != nil && event.Endpoint.Ready, event.At)
	case history.KubernetesEvent:
		switch event.Reason {
		case evictedReason:
			pod.Eviction = cmp.Or(pod.Eviction, new(event))
		case unscheduledReason:
			pod.WhyUnscheduled = event.Detail
		default:
			pod.hookEvents = append(pod.hookEvents, event)
		}
	default:
		if container := pod.container(event); container != nil {
			container.apply(event)
		}
	}
}

func (c *Cell) applyToFault(event history.Event) {
	preparing := len(c.Faults) > 0 && c.Faults[len(c.Faults)-1].Injected == Never
	if (event.Kind == history.FaultStart || event.Kind == history.FaultPreparing) && !preparing {
		c.Faults = append(c.Faults, &Fault{
			Number: len(c.Faults) + 1, Kind: event.Fault, Timing: cmp.Or(event.Timing, history.Random),
			Start: event.At, Injected: Never, Settled: Never, Cordoned: Never, Drained: Never,
			cycle: Cycle{RollbackBegan: Never, RolledBack: Never},
		})
	}
	if len(c.Faults) == 0 {
		return
	}
	fault := c.Faults[len(c.Faults)-1]
	fault.applyToCycle(event)
	switch event.Kind {
	case history.FaultStart:
		fault.Injected = event.At
	case history.FaultSettled:
		if fault.SettleExpired == nil { // Otherwise it is the roll-back that settled.
			fault.Settled = min(fault.Settled, event.At)
		}
	case history.Cordoned:
		fault.Cordoned, fault.Node = event.At, event.Node
	case history.Uncordoned:
		if !fault.OnMachines { // An upgrade keeps its cordon for longer.
			fault.Drained = event.At
		}
	case history.FaultInjected:
		fault.Confirmed = true
		if fault.Cordoned != Never && !fault.OnMachines {
			fault.Drained = event.At
		}
	case history.DrainExpired:
		fault.DrainExpired, fault.Drained = new(event), event.At
	case history.SettleExpired:
		fault.SettleExpired = cmp.Or(fault.SettleExpired, new(event))
	case history.EvictionRefused:
		fault.Refusals = append(fault.Refusals, event)
	case history.Evicted:
		fault.Refusals = slices.DeleteFunc(fault.Refusals, func(refusal history.Event) bool { return refusal.Pod == event.Pod })
	default:
		c.applyToMachines(fault, event)
	}
}

// Pod returns the pod that the API showed under a name, or nil.
func (c *Cell) Pod(name history.Destination) *Pod {
	if pod := c.byName[string(name)]; pod != nil && pod.Created != Never {
		return pod
	}
	return nil
}

// FaultAt returns the number of the fault under way at an instant, or 0 before the first.
func (c *Cell) FaultAt(at history.Micros) int {
	return sort.Search(len(c.Faults), func(i int) bool { return c.Faults[i].Start > at })
}

// InjectedAt is FaultAt, but 0 while a fault is only being prepared.
func (c *Cell) InjectedAt(at history.Micros) int {
	if number := c.FaultAt(at); number > 0 && c.Faults[number-1].Injected <= at {
		return number
	}
	return 0
}

// PodsMovedFor counts the pods that were deleted while a fault was being prepared.
func (c *Cell) PodsMovedFor(number int) (moved int) {
	fault := c.Faults[number-1]
	for _, pod := range c.Pods {
		if fault.Start <= pod.Deleted && pod.Deleted < fault.Injected {
			moved++
		}
	}
	return moved
}
