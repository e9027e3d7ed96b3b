package results

import (
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

const (
	// A soak may have one fault in so many set aside. Few machines go for hours without a pause.
	disturbedOneIn = 20
	// aftermath is how long a pause goes on showing in requests.
	aftermath = 5 * history.Second
)

// disturb notes a time in which the generator paused or the machine was starved.
func (r *record) disturb(from, to history.Micros) {
	if last := len(r.disturbances) - 1; last >= 0 && from <= r.disturbances[last].To && to >= r.disturbances[last].From {
		r.disturbances[last] = lifecycle.Span{From: min(from, r.disturbances[last].From), To: max(to, r.disturbances[last].To)}
	} else {
		r.disturbances = append(r.disturbances, lifecycle.Span{From: from, To: to})
	}
}

// setAside marks the faults of a soak that met a disturbance, and reports whether the cell can be judged
// in spite of them: they must be few, and the verdict the same with them and without.
func (r *record) setAside(cell Cell) bool {
	disturbed := map[int]bool{}
	for _, span := range r.disturbances {
		for number := r.life.FaultAt(span.From); number <= r.life.FaultAt(span.To+aftermath); number++ {
			disturbed[number] = true
		}
	}
	if cell.Drift == nil || disturbed[0] || len(disturbed)*disturbedOneIn > len(cell.PerFault) {
		return false
	}
	calm := cell
	calm.Findings = slices.DeleteFunc(slices.Clone(cell.Findings), func(f Finding) bool {
		return !slices.ContainsFunc(f.Faults, func(number int) bool { return !disturbed[number] })
	})
	for i, finding := range calm.Findings {
		if finding.ErrorFaults <= len(disturbed) && slices.ContainsFunc(finding.Faults, func(number int) bool { return disturbed[number] }) {
			calm.Findings[i].Level = Warning // It may have been an error only in those.
		}
	}
	for number := range disturbed {
		for _, failed := range cell.PerFault[number-1].Failed {
			calm.Failed -= failed
		}
	}
	if (cell.missed(r.header.Expect) == nil) != (calm.missed(r.header.Expect) == nil) {
		return false
	}
	for number := range disturbed {
		cell.PerFault[number-1].Disturbed = true
	}
	return true
}

// Undisturbed returns the faults that count in baselines and comparisons.
func (c Cell) Undisturbed() []Fault {
	return slices.DeleteFunc(slices.Clone(c.PerFault), func(f Fault) bool { return f.Disturbed })
}
