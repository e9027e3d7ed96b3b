package lifecycle

import (
	"slices"

	"kindsoak/results/history"
)

// Phase is a stretch of a release.
type Phase string

// The phases.
const (
	OldAlone     Phase = "old-alone"
	HooksRunning Phase = "hooks-running"
	Together     Phase = "old-and-new-together"
	NewAlone     Phase = "new-alone"
	RollingBack  Phase = "rolling-back"
	OldAgain     Phase = "old-again"
)

// Phases returns them in order.
func Phases() []Phase {
	return []Phase{OldAlone, HooksRunning, Together, NewAlone, RollingBack, OldAgain}
}

// Cycle is one upgrade, and its rollback. Each time is Never if that did not happen.
type Cycle struct {
	Began, RollbackBegan, RolledBack history.Micros
	// Old are the pods that ran when it began, and New those of the new release.
	Old, New []*Pod
	// NewCreated and NewListed are those of the first new pod. OldStopping is when the first old pod was deleted,
	// and OldGone when the last had left the route.
	NewCreated, NewListed, OldStopping, OldGone history.Micros
	// Jobs are those that the upgrade started, and RollbackJobs those of the rollback.
	Jobs, RollbackJobs []*Job
	// Held and RollbackFailed are the events, or nil.
	Held, RollbackFailed *history.Event
}

// Job is one run of a Job, or of a Pod that runs once.
type Job struct {
	// Object has the form "Job/migrate".
	Object string
	Span
	Succeeded bool
}

// applyToRelease reports whether the event was about a release alone.
func (c *Cell) applyToRelease(event history.Event) bool {
	switch event.Kind {
	case history.JobStarted:
		c.jobs = append(c.jobs, &Job{Object: event.Object, Span: Span{event.At, Never}})
	case history.JobHeld:
		for _, job := range c.jobs {
			if job.Object == event.Object && job.To == Never {
				job.From = event.At
			}
		}
	case history.JobEnded:
		for _, job := range c.jobs {
			if job.Object == event.Object && job.To == Never {
				job.To, job.Succeeded = event.At, event.Passed
			}
		}
	case history.Scaled, history.Autoscaled:
		c.scalings = append(c.scalings, event)
	case history.Reinstalling, history.Reinstalled:
		c.Reinstalls.set(event.Kind == history.Reinstalling, event.At)
	case history.HookFailed:
	default:
		return false
	}
	return true
}

func (f *Fault) applyToCycle(event history.Event) {
	switch event.Kind {
	case history.Restoring:
		f.cycle.RollbackBegan = event.At
	case history.FaultSettled:
		if f.cycle.RollbackBegan != Never {
			f.cycle.RolledBack = event.At
		}
	case history.HeldTogether:
		f.cycle.Held = new(event)
	case history.RollbackFailed:
		f.cycle.RollbackFailed = new(event)
	default:
	}
}

// uninstall ends the life of a pod that a fresh install removes. How it stops is the harness's doing.
func (p *Pod) uninstall(at history.Micros) {
	p.Gone, p.uninstalled = at, true
	p.Readiness.set(false, at)
	p.Listed.set(false, at)
	p.InRouter.set(false, at)
}

func (c *Cell) finishCycles() {
	c.TestsRelease = slices.ContainsFunc(c.Pods, func(pod *Pod) bool { return pod.Release != "" })
	if !c.TestsRelease {
		return
	}
	for _, fault := range c.Faults {
		cycle := &fault.cycle
		cycle.Began, cycle.NewCreated, cycle.NewListed, cycle.OldStopping = fault.Injected, Never, Never, Never
		for _, pod := range c.Pods {
			switch {
			case pod.Release == history.New && c.InjectedAt(pod.Created) == fault.Number:
				cycle.addNew(pod)
			case pod.Release == history.Old && pod.Created < cycle.Began && min(pod.Deleted, pod.Gone) >= cycle.Began:
				cycle.addOld(pod, c.Route.ViaFrontend)
			}
		}
		for _, job := range c.jobs {
			switch {
			case c.InjectedAt(job.From) != fault.Number:
			case job.From < cycle.RollbackBegan:
				cycle.Jobs = append(cycle.Jobs, job)
			default:
				cycle.RollbackJobs = append(cycle.RollbackJobs, job)
			}
		}
	}
}

func (c *Cycle) addNew(pod *Pod) {
	c.New, c.NewCreated = append(c.New, pod), min(c.NewCreated, pod.Created)
	if len(pod.Listed) > 0 {
		c.NewListed = min(c.NewListed, pod.Listed[0].From)
	}
}

func (c *Cycle) addOld(pod *Pod, behindFrontend bool) {
	c.Old, c.OldStopping = append(c.Old, pod), min(c.OldStopping, pod.Deleted)
	c.OldGone = max(c.OldGone, pod.Listed.End(), pod.LastRequest())
	if behindFrontend { // Its requests are not known, and may come on open connections until it exits.
		c.OldGone = max(c.OldGone, pod.Exited())
	}
}

// LastRequest is the latest time at which the pod is known to have handled a request.
func (p *Pod) LastRequest() history.Micros { return max(p.LastServed, p.LastFailed) }

// CycleOf returns the cycle of a fault, by its number. It returns nil for 0, and for a cell that tests no release.
func (c *Cell) CycleOf(fault int) *Cycle {
	if fault == 0 || !c.TestsRelease {
		return nil
	}
	return &c.Faults[fault-1].cycle
}

// CycleAt returns the cycle that is under way at an instant, or nil.
func (c *Cell) CycleAt(at history.Micros) *Cycle { return c.CycleOf(c.InjectedAt(at)) }

// PhaseAt goes by which pods were in the route. What a hook has done lasts, so its phase runs on until a new pod is.
func (c *Cell) PhaseAt(at history.Micros) Phase {
	cycle := c.CycleAt(at)
	switch {
	case cycle == nil:
		return OldAlone
	case at >= cycle.RolledBack:
		return OldAgain
	case at >= cycle.RollbackBegan:
		return RollingBack
	case at >= cycle.NewListed && at <= cycle.OldGone:
		return Together
	case slices.ContainsFunc(cycle.Jobs, func(job *Job) bool { return job.From <= at && at < max(job.To, cycle.NewListed) }):
		return HooksRunning
	case at > cycle.OldGone:
		return NewAlone
	}
	return OldAlone
}

// Foreign returns a pod that the Service listed and that is not the workload's, or nil.
func (c *Cell) Foreign(name history.Destination) *Pod {
	if pod := c.byName[string(name)]; c.TestsRelease && pod != nil && pod.Created == Never && len(pod.Listed) > 0 {
		return pod
	}
	return nil
}
