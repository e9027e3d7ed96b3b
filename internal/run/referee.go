package run

import (
	"slices"

	"kindsoak/chaos"
	"kindsoak/internal/run/cell"
	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/compare"
	"kindsoak/results/history"
)

// leastOfBoth gives each kind of the usual mix two faults of either timing, without which no spread shows.
const leastOfBoth = 12

// referee judges one cell while it runs.
type referee struct {
	history string
	against baseline.Set
	// cells is how many the final comparison will have.
	cells int
}

func (r referee) SoFar() (results.Cell, error) { return results.ReadSoFar(r.history) }

func (r referee) Settled(judged results.Cell) bool {
	if judged.Verdict == results.Fail {
		return true
	}
	measured := baseline.Of(results.Report{Cells: []results.Cell{judged}}).Find(judged.CellID)
	return measured != nil && compare.Settled(r.against, *measured, r.cells)
}

// fitToBaseline has a cell that aims measure what its baseline can be compared with, until that concludes.
func (p *Plan) fitToBaseline(plan cell.Plan) cell.Plan {
	old := p.baseline.Find(plan.ID)
	if old == nil || plan.Faults.Timing != history.Worst && plan.Faults.Timing != chaos.Both {
		return plan
	}
	byCount := p.options.Faults == 0 && p.options.Duration == 0
	aimed := slices.ContainsFunc(old.Faults, func(f results.Fault) bool { return f.Timing == history.Worst })
	switch {
	case aimed && byCount:
		plan.Rounds = compare.MaxLooks
	case !aimed && plan.Faults.Timing == history.Worst && p.options.Timing == "":
		plan.Faults.Timing = chaos.Both
		if byCount {
			plan.Faults.Count = max(leastOfBoth, 2*plan.Faults.Count)
		}
	}
	return plan
}
