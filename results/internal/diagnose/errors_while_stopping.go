package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var errorsWhileStopping = register(&Rule{
	ID: finding.ErrorsWhileStopping,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		pod := c.Pod(r.RoutedTo)
		if pod == nil || !isOwnAnswer(c, pod, r) || !comesOfStopping(c, pod, r) {
			return nil, false
		}
		main := pod.Main()
		// One error during a hook may be chance. The signal is what an application reacts to.
		began := main.StopBegan()
		if pod.Errors[r.Outcome].Count == 1 {
			began = main.Signalled
		}
		return pod, pod.Stopped(main) && r.Done() >= began-overtaking
	},
	describe: func(c *lifecycle.Cell, o *Occurrence) string {
		main := o.Pod.Main()
		when := "during its preStop hook"
		if o.last >= main.Signalled-skew {
			when = "after " + signalOf(main)
		}
		text := fmt.Sprintf("%s it answered with errors, to requests sent from %s after deletion",
			when, since(o.Pod.Deleted, o.first))
		if routed := o.routed; routed.From != never {
			text += fmt.Sprintf("; %s kept routing to the pod for %s more", c.Route.Title, since(routed.From, routed.To))
		}
		return text + "; " + o.losses()
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		advice := fmt.Sprintf("have container %s answer as usual for as long as it accepts: "+
			"close the listener first, and only then what requests need, such as a database pool", o.Pod.Main().Name)
		if routed := o.routed; routed.From != never && !delayedEnough(c, o.Pod, routed) {
			delay := delayAdvice(c, o.Pod, routed.From)
			if delay.Patch == nil && o.Pod.Main().HookOnlySleeps() {
				return remedy(advice)
			}
			delay.Text = advice + ". Or stop new connections from reaching it by then: " + delay.Text
			return delay
		}
		return remedy(advice + ". A longer delay is not enough: the errors went to requests in progress and open connections")
	},
})

// delayedEnough reports whether the pod still served when the route removed it, so that only slow requests met its errors.
func delayedEnough(c *lifecycle.Cell, pod *lifecycle.Pod, failed lifecycle.Span) bool {
	removal, routed := c.RemovalOf(pod)
	for _, errors := range pod.Errors {
		if errors.Last() >= failed.From && errors.First <= removal.At+skew {
			return false
		}
	}
	return routed
}

// isOwnAnswer reports whether a status came from within the pod, and not from a proxy that could not reach it.
func isOwnAnswer(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
	switch {
	case !r.Outcome.IsStatus():
		return false
	case !isAbsence(r.Outcome):
		return true
	case c.Route.PerRequest && !pod.ListeningAt(r.Done()):
		return false
	}
	// A sidecar in front answers for a main container that has gone.
	return !hasSidecar(pod) || r.Done() < pod.Main().Exited-2*skew
}

// comesOfStopping is false of a status that pods give at any time, unless this one ended by giving nothing else.
func comesOfStopping(c *lifecycle.Cell, pod *lifecycle.Pod, r history.Request) bool {
	errors := pod.Errors[r.Outcome]
	if errors == nil { // The history has grown since its first reading.
		return false
	}
	return !c.IsUsualError(r.Outcome) || min(errors.Latest[0], r.Done()) > pod.LastServed
}
