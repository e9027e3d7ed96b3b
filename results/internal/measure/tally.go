package measure

import (
	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/diagnose"
	"kindsoak/results/internal/lifecycle"
)

// Tally holds the counts of requests that checks need and a report does not show.
type Tally struct {
	// Control counts the requests that belong to no fault, and ControlFinished those that ended before the first began.
	// Both leave out failures for which the workload is to blame, such as those of a crash.
	Control, ControlFinished Counts
	// FailedBeforeFaults counts every failure before the first fault.
	FailedBeforeFaults int64
	// FailedPreparing counts, for each undisturbed fault, the failures while it was being prepared.
	FailedPreparing map[int]map[history.Mode]int64
	// Of the timeouts that came while the machine was strained, TimedOutStrained counts those with no known cause,
	// and TimedOutStrainedCold those that a new pod had accepted.
	TimedOutStrained, TimedOutStrainedCold int64
	// UndisturbedLag is how late requests were sent, outside the faults that were repeated.
	UndisturbedLag lifecycle.Histogram
	// Paced counts the requests that were sent at the load's rate.
	Paced map[history.Mode]int64
}

// add is the one place that decides where a request counts. It belongs to the fault in which it ended.
func (s *secondReading) add(request history.Request) {
	cell, t := &s.Cell, &s.Tally
	cell.add(request)
	cell.Answers.add(request)
	s.modes[request.Mode].add(request)
	s.drift.add(request)
	s.addToStep(request)
	failed, fault := request.Outcome.Failed(), s.Life.FaultAt(request.Done())
	if failed {
		s.countFailure(request, fault)
	}
	if s.disturbed(fault) {
		return
	}
	s.addToPhase(request)
	t.UndisturbedLag.Add(request.Lag)
	s.latencies.add(request, fault)
	cause := s.diagnosis.Explain(request)
	switch {
	case cause != nil && cause.Rule.Unprovoked: // It counts against the workload, and not against the measurement.
	case fault == 0:
		t.ControlFinished.add(request)
		t.Control.add(request)
	case cause == nil && s.Life.FaultAt(request.Sent) == 0:
		// A request that hangs into the first fault belongs to it only if it has a cause there.
		t.Control.add(request)
	}
	if cause != nil {
		s.margins.AddExplained(request, cause)
	} else if failed {
		cell.addUnattributed(s.Life, request)
	}
	if request.Outcome == history.Timeout && s.latencies.strained.Overlap(request.Sent, request.Done()) {
		t.addStrainedTimeout(request, cause)
	}
}

func (t *Tally) addStrainedTimeout(request history.Request, cause *diagnose.Occurrence) {
	switch {
	case cause == nil:
		t.TimedOutStrained++
	case cause.Rule.ID == finding.ReadyButNotServing && request.Connection != history.NotConnected:
		t.TimedOutStrainedCold++
	}
}

func (s *secondReading) countFailure(request history.Request, fault int) {
	if s.disturbed(fault) {
		s.Cell.FailedDisturbed++
	}
	switch preparing := s.Tally.FailedPreparing; {
	case fault == 0:
		s.Tally.FailedBeforeFaults++
	case request.Role == history.Asset && !lifecycle.IsRefusal(request.Outcome):
		// The paced requests show the same outage, and a fault's loss is measured against their rate.
	case s.Life.InjectedAt(request.Done()) > 0:
		s.Cell.PerFault[fault-1].Failed[request.Mode]++
	case !s.disturbed(fault):
		if preparing[fault] == nil {
			preparing[fault] = map[history.Mode]int64{}
		}
		preparing[fault][request.Mode]++
	}
}

func (a *Answers) add(request history.Request) {
	switch request.Role {
	case history.Redirected:
		a.Redirects++
	case history.Asset:
		a.Assets++
	default:
	}
}

func (c *Counts) add(request history.Request) {
	c.Requests++
	if request.Outcome.Failed() {
		c.Failed++
	}
	if request.Replays > 0 {
		c.Replayed++
	}
}

// FailedUndisturbed counts the failed requests that the verdict goes by.
func (c Cell) FailedUndisturbed() int64 { return c.Failed - c.FailedDisturbed }

// Unavoidable counts the failed requests that no manifest could have saved.
func (c Cell) Unavoidable() (failed int64) {
	for _, found := range c.Findings {
		if found.Unavoidable {
			failed += found.Failed
		}
	}
	return failed
}

// CostliestFault returns the number of the undisturbed fault that lost most in any one mode, and the seconds of
// traffic that this comes to. Both are 0 if none lost any.
func (c Cell) CostliestFault() (number int, lost Seconds) {
	var most int64
	for i, fault := range c.PerFault {
		for _, count := range fault.Failed {
			if count > most && !fault.Disturbed {
				number, most = i+1, count
			}
		}
	}
	return number, Seconds(most) / Seconds(max(1, c.Conditions.Rate))
}

func lostPerFault(faults []Fault, mode history.Mode, rate int) Seconds {
	var failed int64
	for _, fault := range faults {
		failed += fault.Failed[mode]
	}
	if failed == 0 || rate <= 0 {
		return 0
	}
	return Seconds(failed) / (Seconds(rate) * Seconds(len(faults)))
}
