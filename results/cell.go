package results

import (
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/diagnose"
	"kindsoak/results/internal/lifecycle"
)

const evidenceKept = 3

// ReadCell judges one history. Of a truncated one, it returns what can be read together with history.ErrTruncated.
func ReadCell(path string) (Cell, error) {
	r, err := readRecord(path)
	if err != nil {
		return Cell{}, err
	}
	cell := unmeasured(r.header.CellID, Pass)
	cell.History, cell.Conditions = path, r.header.Conditions
	cell.NotTested = append(cell.NotTested, r.header.NotTested...)
	if r.end != nil && r.end.Skipped != "" {
		cell.Verdict, cell.Reasons = Skipped, []string{r.end.Skipped}
		return cell, nil
	}
	cell.PerFault = faultFigures(r.life)
	for _, fault := range cell.PerFault {
		cell.Faults[fault.Kind]++
	}

	diagnosis := diagnose.New(r.life)
	tallies := map[history.Mode]*tally{}
	for _, mode := range r.header.Streams {
		tallies[mode] = newTally(cell.Conditions.Rate, r.life)
	}
	var control Counts
	course := &drift{record: r}
	err = reread(path, history.Visitor{Request: func(request history.Request) {
		cell.add(request)
		tallies[request.Mode].add(request)
		course.add(request)
		cause, fault := diagnosis.Explain(request), r.life.FaultAt(request.Done())
		// A request that hangs into the first fault belongs to it only if it has a cause there.
		if fault == 0 || cause == nil && r.life.FaultAt(request.Sent) == 0 {
			control.add(request)
		}
		if request.Outcome.Failed() && cause == nil {
			cell.Unattributed++
		}
		if struck := r.life.StruckAt(request.Done()); request.Outcome.Failed() && struck > 0 {
			cell.PerFault[struck-1].Failed[request.Mode]++
		}
	}})
	if err != nil {
		return Cell{}, err
	}
	for mode, t := range tallies {
		cell.Modes[mode] = t.traffic()
	}
	occurrences := diagnosis.Occurrences()
	cell.Findings, cell.Routing, cell.Health = findingsOf(occurrences), routingOf(r.life, occurrences), r.measureHealth()
	cell.Drift = course.periods()
	cell.Incomplete = r.end == nil || r.end.Planned == nil

	// A broken measurement is neither a pass nor a failure, so it is asked about first.
	if cell.Reasons = r.whyInvalid(cell, control); len(cell.Reasons) > 0 {
		cell.Verdict = Invalid
	} else if cell.Reasons = cell.missed(r.header.Expect); len(cell.Reasons) > 0 {
		cell.Verdict = Fail
	}
	return cell, r.truncated
}

func unmeasured(id history.CellID, verdict Verdict, reasons ...string) Cell {
	return Cell{
		CellID: id, Verdict: verdict, Reasons: reasons, NotTested: []string{}, Findings: []Finding{},
		Faults: map[history.FaultKind]int{}, Modes: map[history.Mode]Traffic{}, PerFault: []Fault{},
	}
}

func faultFigures(life *lifecycle.Cell) []Fault {
	between := func(from, to history.Micros) *Seconds {
		if max(from, to) == lifecycle.Never {
			return nil
		}
		return new(secondsOf(max(0, to-from)))
	}
	figures := make([]Fault, len(life.Faults))
	for i, fault := range life.Faults {
		figures[i] = Fault{
			Kind: fault.Kind, Timing: fault.Timing,
			Failed: map[history.Mode]int64{history.NewConnections: 0, history.ReusedConnections: 0},
			Drain:  between(fault.Cordoned, fault.Drained), Settle: between(fault.Struck, fault.Settled),
		}
	}
	for _, pod := range life.Pods {
		took, number := between(pod.Deleted, pod.Exited()), life.StruckAt(pod.Deleted)
		if took == nil || number == 0 {
			continue
		}
		figures[number-1].Pods++
		if longest := figures[number-1].Terminate; longest == nil || *took > *longest {
			figures[number-1].Terminate = took
		}
	}
	return figures
}

func routingOf(life *lifecycle.Cell, occurrences []*diagnose.Occurrence) Routing {
	var lag, shortfall history.Micros
	for _, pod := range life.Pods {
		lag = max(lag, pod.LastRouted-pod.Deleted)
	}
	for _, o := range occurrences {
		// A balancer's request to a node with no pod left shows only here.
		if span, ok := o.RoutedInVain(); ok {
			lag, shortfall = max(lag, span.To-o.Pod.Deleted), max(shortfall, span.To-span.From)
		}
	}
	return Routing{secondsOf(lag), secondsOf(shortfall)}
}

// findingsOf takes occurrences in the order of diagnose, with each rule's together.
func findingsOf(occurrences []*diagnose.Occurrence) []Finding {
	findings := []Finding{}
	errorIn := map[int]bool{}
	for i, o := range occurrences {
		if i == 0 || o.Rule != occurrences[i-1].Rule {
			clear(errorIn)
			findings = append(findings, Finding{ID: o.Rule.ID, Level: Warning, Remedy: o.Rule.Remedy})
		}
		f := &findings[len(findings)-1]
		f.Failed += o.Failed
		f.Faults = append(f.Faults, o.Fault)
		if o.IsError() {
			errorIn[o.Fault] = true
			f.Level, f.ErrorFaults = Error, len(errorIn)
		}
		if len(f.Evidence) < evidenceKept {
			f.Evidence = append(f.Evidence, Evidence{o.Fault, o.PodName(), o.Evidence})
		}
	}
	for i := range findings {
		slices.Sort(findings[i].Faults)
		findings[i].Faults = slices.Compact(findings[i].Faults)
	}
	return findings
}
