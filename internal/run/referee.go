package run

import (
	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/compare"
)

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
