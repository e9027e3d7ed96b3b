// Package diagnose names the causes of what happened in a cell. Each cause is one rule in a file of its own.
package diagnose

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// Rule finds one cause.
type Rule struct {
	ID finding.ID
	// Entry is filled in from the catalogue.
	Entry finding.Entry
	// Unprovoked is set if the cause needs no fault, and so can be found before the first.
	Unprovoked bool
	// CountsIfDisturbed is set if the finding counts even when the machine was overloaded: that cannot cause it,
	// and repeating the fault would not show it again.
	CountsIfDisturbed bool
	// HitsAllPods is set if pods fail alike whether or not they are stopping, so a failure does not show when one stopped.
	HitsAllPods bool
	// errorOnlyWithLoss is set if it is an error only where requests failed.
	errorOnlyWithLoss bool
	// beyondAllowance is set if it is an error regardless of --allow-loss.
	beyondAllowance bool

	// claim reports whether the cause explains a failed request, and the pod to blame if there is one.
	claim func(c *lifecycle.Cell, failed history.Request) (*lifecycle.Pod, bool)
	// claimFirst returns the pod to blame for a request that another rule's claim would take by mistake, or nil.
	claimFirst func(c *lifecycle.Cell, failed history.Request) *lifecycle.Pod
	// describe writes the evidence for the requests that claim took.
	describe func(c *lifecycle.Cell, o *Occurrence) string
	// detect finds the cause where it shows without any request failing.
	detect func(c *lifecycle.Cell, found func(pod *lifecycle.Pod, at history.Micros, evidence string))
	// advise works out a remedy from what the workload has. It returns noAdvice where the history shows too little.
	advise func(c *lifecycle.Cell, o *Occurrence) finding.Remedy
}

// Rules are in the catalogue's order, which is the order in which they may claim a request.
var Rules []*Rule

func register(rule *Rule) *Rule {
	rule.Entry = finding.Of(rule.ID)
	Rules = append(Rules, rule)
	slices.SortFunc(Rules, func(a, b *Rule) int { return finding.Rank(a.ID) - finding.Rank(b.ID) })
	return rule
}

// Occurrence is one cause, in one fault, on one pod.
type Occurrence struct {
	Rule *Rule
	// Fault is 0 before the first fault.
	Fault int
	// Pod is nil if none is to blame.
	Pod      *lifecycle.Pod
	Evidence string
	Failed   int64
	// Shortfall is how much longer the pod needed to keep serving. It is set if failed requests do not already show that.
	Shortfall history.Micros

	// example is the last request that it explains.
	example     history.Request
	replayed    int64
	outcomes    map[history.Outcome]int64
	first, last history.Micros
	// firstDone and lastDone are when the earliest and the latest ended.
	firstDone, lastDone history.Micros
	// routed spans the send times of the failed requests for which the route chose this pod.
	routed   lifecycle.Span
	detected bool
	// grpc is as in Diagnosis. waited counts the failed requests that were queued for a connection (history.Waiting).
	grpc   bool
	waited int64
	// upstream is the stopped container that made the pod's own proxy return errors, or nil.
	upstream *lifecycle.ContainerRun
	// viaFrontend is set if the requests failed at a frontend.
	viaFrontend bool
	// closed is when a pod with a Shortfall closed its port.
	closed            history.Micros
	shortfallEvidence string
	// idleClosed is set if the pod closed an idle connection without warning as it stopped.
	idleClosed *history.Event
	// streams counts the streams that were cut. awaitedStreams is set if the pod was killed while it waited for streams to end.
	streams        int64
	oldestStream   history.Micros
	awaitedStreams bool
}

// IsError is true if requests failed, or if the cause is an error even when none fails. It does not consider a Shortfall.
func (o *Occurrence) IsError() bool {
	return o.Rule.Entry.Level == finding.Error && o.Failed > 0 || o.IsErrorWithoutLoss()
}

// IsErrorWithoutLoss is true of what would be an error even if no request had failed.
func (o *Occurrence) IsErrorWithoutLoss() bool {
	return o.Rule.Entry.Level == finding.Error && (o.streams > 0 || o.Rule.beyondAllowance || o.detected && !o.Rule.errorOnlyWithLoss)
}

// RoutedInVain returns when the route sent requests to a pod that had stopped serving, if that is the cause.
func (o *Occurrence) RoutedInVain() (lifecycle.Span, bool) {
	if o.Rule == stoppedWhileRouted {
		return lifecycle.Span{From: o.first, To: o.last}, o.Failed > 0
	}
	return o.routed, o.routed.From != never && (o.Rule == sidecarExitedFirst || o.Rule == errorsWhileStopping || o.Rule == wrapperExitedFirst)
}

type occurrenceKey struct {
	rule  *Rule
	fault int
	pod   *lifecycle.Pod
}

// Diagnosis gathers the causes in one cell.
type Diagnosis struct {
	// GRPC is set if the requests were gRPC calls, whose remedies differ.
	GRPC bool

	cell  *lifecycle.Cell
	found map[occurrenceKey]*Occurrence
	// unconnected has the cause of the last failure to connect to each destination.
	unconnected map[history.Destination]*Occurrence
}

// New starts the diagnosis of a finished cell. Call Explain for every request, and then Occurrences.
func New(cell *lifecycle.Cell) *Diagnosis {
	d := &Diagnosis{cell: cell, found: map[occurrenceKey]*Occurrence{}, unconnected: map[history.Destination]*Occurrence{}}
	for _, rule := range Rules {
		if rule.detect != nil {
			rule.detect(cell, func(pod *lifecycle.Pod, at history.Micros, evidence string) {
				if o := d.occurrence(rule, pod, at); !o.detected {
					o.detected, o.Evidence = true, evidence
				}
			})
		}
	}
	return d
}

// Explain returns the cause of a failed request. It returns nil if the request succeeded, or if no cause fits.
func (d *Diagnosis) Explain(request history.Request) *Occurrence {
	if request.Replays > 0 {
		if pod, ok := explainsReplay(d.cell, request); ok {
			d.occurrence(keepAliveCut, pod, request.Done()).replayed++
		}
	}
	if !request.Outcome.Failed() {
		return nil
	}
	if request.Connection == history.Waiting {
		return d.explainWaiting(request)
	}
	return d.explainFailure(request)
}

func (d *Diagnosis) explainFailure(request history.Request) *Occurrence {
	judged := request
	if d.GRPC && d.cell.Route.Pools && request.Outcome == http.StatusInternalServerError {
		// A gRPC server gives no such status. It is how Traefik reports an HTTP/2 connection that broke.
		judged.Outcome = http.StatusBadGateway
	}
	o := d.occurrenceOf(judged)
	if o == nil {
		return nil
	}
	o.Failed, o.example = o.Failed+1, request
	o.outcomes[request.Outcome]++
	o.first, o.last = min(o.first, request.Sent), max(o.last, request.Sent)
	o.firstDone, o.lastDone = min(o.firstDone, request.Done()), max(o.lastDone, request.Done())
	if d.cell.Chose(request) {
		o.routed = lifecycle.Span{From: min(o.routed.From, request.Sent), To: max(o.routed.To, request.Sent)}
	}
	if request.Connection == history.NotConnected {
		d.unconnected[request.RoutedTo] = o
	}
	return o
}

// occurrenceOf returns the cause of a failed request, or nil.
func (d *Diagnosis) occurrenceOf(request history.Request) *Occurrence {
	c := d.cell
	rule, pod := claim(c, request)
	if upstream := stoppedUpstream(c, request); upstream != nil && (rule == nil || comesOfAStop(rule) || rule == errorsWhileStopping) {
		if narrower := claimBehindProxy(c, request, upstream); narrower != nil {
			pod = c.Pod(request.RoutedTo)
			o := d.occurrence(rootCause(c, narrower, pod, upstream), pod, request.Done())
			o.upstream = upstream
			return o
		}
	}
	if rule == nil {
		return nil
	}
	if pod != nil && rule != sidecarExitedFirst {
		rule = rootCause(c, rule, pod, pod.Main())
	}
	return d.occurrence(rule, pod, request.Done())
}

func comesOfAStop(rule *Rule) bool {
	return rule == stoppedWhileRouted || rule == inFlightCut || rule == keepAliveCut || rule == sidecarExitedFirst
}

// rootCause returns a more specific rule for failures that a container's stop caused, or rule itself if there is none.
func rootCause(c *lifecycle.Cell, rule *Rule, pod *lifecycle.Pod, container *lifecycle.ContainerRun) *Rule {
	switch {
	case rule == stoppedWhileRouted && calledAfterExit(c, pod):
		return staleAddresses
	case comesOfAStop(rule) && diedWithWrapper(container):
		return wrapperExitedFirst
	}
	return rule
}

// claim returns the first rule that explains a failed request, or nil.
func claim(c *lifecycle.Cell, request history.Request) (*Rule, *lifecycle.Pod) {
	for _, rule := range Rules {
		if rule.claimFirst == nil {
			continue
		}
		if pod := rule.claimFirst(c, request); pod != nil {
			return rule, pod
		}
	}
	if c.Route.ViaFrontend {
		return claimViaFrontend(c, request)
	}
	for _, rule := range Rules {
		if rule.claim == nil {
			continue
		}
		if pod, ok := rule.claim(c, request); ok {
			return rule, pod
		}
	}
	return nil, nil
}

func (d *Diagnosis) occurrence(rule *Rule, pod *lifecycle.Pod, at history.Micros) *Occurrence {
	key := occurrenceKey{rule, d.cell.FaultAt(at), pod}
	if d.found[key] == nil {
		d.found[key] = &Occurrence{
			Rule: rule, Fault: key.fault, Pod: pod, outcomes: map[history.Outcome]int64{},
			first: never, last: -never, firstDone: never, routed: lifecycle.Span{From: never, To: -never},
		}
	}
	return d.found[key]
}

// Occurrences returns what was found, by rule and then the costliest first.
func (d *Diagnosis) Occurrences() []*Occurrence {
	d.addShortfalls()
	d.addIdleCloses()
	d.dropEffectsOfWrappers()
	all := slices.Collect(maps.Values(d.found))
	d.noteWaiting()
	for _, o := range all {
		o.grpc, o.viaFrontend = d.GRPC && !d.cell.Route.ViaFrontend, d.cell.Route.ViaFrontend
		switch {
		case o.Shortfall > 0 && o.Failed == 0:
			o.Evidence = o.shortfallEvidence
		case o.Shortfall > 0:
			o.Evidence = o.Rule.describe(d.cell, o) + ". Also, it " + o.shortfallEvidence
		case !o.detected:
			o.Evidence = o.Rule.describe(d.cell, o)
		case o.awaitedStreams:
			o.Evidence += "; it had closed its port, and was waiting for its streams"
		case o.Failed > 0:
			o.Evidence += "; " + o.losses()
		}
	}
	slices.SortFunc(all, func(a, b *Occurrence) int {
		return cmp.Or(cmp.Compare(slices.Index(Rules, a.Rule), slices.Index(Rules, b.Rule)),
			cmp.Compare(b.Failed+b.streams, a.Failed+a.streams), cmp.Compare(b.Shortfall, a.Shortfall),
			cmp.Compare(a.Fault, b.Fault), cmp.Compare(a.PodName(), b.PodName()))
	})
	return all
}

// PodName returns "" if no pod is to blame.
func (o *Occurrence) PodName() string {
	if o.Pod == nil {
		return ""
	}
	return o.Pod.Name
}

// Phase returns the phase of the application's upgrade in which the first request failed, or "" if none failed or there was no upgrade.
func (o *Occurrence) Phase(c *lifecycle.Cell) lifecycle.Phase {
	if !c.TestsRelease || o.first == never {
		return ""
	}
	return c.PhaseAt(o.first)
}
