package lifecycle

import (
	"cmp"
	"strings"

	"kindsoak/results/history"
)

const (
	hookFailedReason  = "FailedPreStopHook"
	evictedReason     = "Evicted"
	unscheduledReason = "FailedScheduling"
	// journalSlack is by how much the journal can stamp a signal later than the exit that it caused.
	journalSlack = 250 * history.Millisecond
)

// ContainerRun is one run of a container.
type ContainerRun struct {
	history.Container
	Started, Signalled, Killed, Exited history.Micros
	// KillSent is when a fault killed it, and Lost is set if it died with its node.
	KillSent history.Micros
	Lost     bool
	// Signal is the stop signal as the runtime names it, such as "terminated".
	Signal   string
	ExitCode int
	// OutOfMemory is when the kernel last killed something in the container for that, or -Never.
	OutOfMemory  history.Micros
	LastLogLines string
	PreStop      Hook
	// Programs are the processes inside it, if they were recorded.
	Programs []history.Program
	// LastReadinessProbe is the last that ran before the container exited, or -Never.
	LastReadinessProbe history.Micros
	// WhyUnready is what the last readiness probe to fail said, before any stop.
	WhyUnready string
	// FailedProbe is the liveness or startup probe whose last result, before any signal, was a failure.
	FailedProbe *history.Event
	// ProbeFailingSince is when the failures that led up to FailedProbe began.
	ProbeFailingSince history.Micros

	programExits map[int]history.Micros
}

// Hook is one run of a preStop hook.
type Hook struct {
	Started, Ended, Failed, TimedOut history.Micros
	Error, Output                    string
	// failureLogged is also set by a failure that came after the container had exited.
	failureLogged bool
}

func newContainerRun(container history.Container) *ContainerRun {
	return &ContainerRun{
		Container: container, Started: Never, Signalled: Never, Killed: Never, Exited: Never,
		KillSent: Never, OutOfMemory: -Never, LastReadinessProbe: -Never,
		PreStop: Hook{Started: Never, Ended: Never, Failed: Never, TimedOut: Never},
	}
}

// StopBegan returns the kubelet's first step towards stopping the container, or Never.
func (p *ContainerRun) StopBegan() history.Micros {
	return min(p.PreStop.Started, p.Signalled, p.Killed)
}

func (p *ContainerRun) apply(event history.Event) {
	p.PreStop.failureLogged = p.PreStop.failureLogged || event.Kind == history.PreStopFailed
	switch {
	case event.Kind == history.OutOfMemory:
		p.OutOfMemory = event.At
	case event.Kind == history.LastLogLines:
		p.LastLogLines = event.Detail
	case event.Kind == history.ProgramsListed:
		p.Programs, p.programExits = event.Programs, map[int]history.Micros{}
	case event.Kind == history.ProgramExited && p.programExits != nil:
		p.programExits[event.PID] = event.At
	case event.Kind == history.Signalled && p.Signalled == Never && event.At <= p.Exited+journalSlack:
		p.Signalled, p.Signal = min(event.At, p.Exited), event.Detail
	case p.Exited != Never: // The kubelet probes and hooks the dead too.
	case event.Kind == history.Probed:
		p.applyProbe(event)
	default:
		p.applyStep(event)
	}
}

func (p *ContainerRun) applyStep(event history.Event) {
	hook := &p.PreStop
	switch event.Kind {
	case history.Started:
		p.Started = min(p.Started, event.At)
	case history.Killed:
		p.Killed = min(p.Killed, event.At)
	case history.Exited:
		p.Exited, p.ExitCode = event.At, event.ExitCode
	case history.PreStopStarted:
		hook.Started = min(hook.Started, event.At)
	case history.PreStopEnded:
		hook.Ended = min(hook.Ended, event.At)
	case history.PreStopTimedOut:
		hook.TimedOut = min(hook.TimedOut, event.At)
	case history.PreStopFailed:
		hook.Failed, hook.Error = min(hook.Failed, event.At), cmp.Or(hook.Error, event.Detail)
	case history.HookPrinted:
		if hook.Started != Never { // Otherwise it is a postStart hook's.
			hook.Output = cmp.Or(hook.Output, event.Detail)
		}
	default:
	}
}

func (p *ContainerRun) applyProbe(event history.Event) {
	stopping := p.StopBegan() != Never
	switch {
	case event.Probe == history.Readiness:
		if event.Reason != history.ProbeErrored {
			p.LastReadinessProbe = event.At
		}
		if !event.Passed && !stopping {
			p.WhyUnready = event.Detail
		}
	case stopping, event.Reason == history.ProbeErrored:
	case event.Passed:
		p.FailedProbe = nil
	case p.FailedProbe == nil:
		p.FailedProbe, p.ProbeFailingSince = new(event), event.At
	default:
		p.FailedProbe = new(event)
	}
}

// believeHookEvents trusts Kubernetes' event about a failed hook that the kubelet's log does not show.
func (p *Pod) believeHookEvents() {
	for _, event := range p.hookEvents {
		container := p.hookedContainer(event)
		hook := &container.PreStop
		// A hook that has no end was cut off with its container.
		cutOff := hook.Started != Never && hook.Ended == Never
		if !hook.failureLogged && !cutOff && hook.Failed == Never {
			hook.Failed, hook.Error = min(hook.Ended, container.Signalled, event.At), event.Detail
		}
	}
}

// hookedContainer returns the container run that an event is about. The event may not name its container.
func (p *Pod) hookedContainer(event history.Event) *ContainerRun {
	found := p.Main()
	for _, container := range p.ContainerRuns {
		named := event.Container == container.Name || strings.Contains(event.Detail, `Container "`+container.Name+`"`)
		if container.Started <= event.At && (named || event.Container == "" && container.PreStop.failureLogged) {
			found = container
		}
	}
	return found
}
