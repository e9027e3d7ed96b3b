// Package baseline holds the per-fault figures of accepted runs, with the conditions they were measured under.
package baseline

import (
	"slices"
	"strings"

	"kindsoak/results"
	"kindsoak/results/history"
)

// Set is a suite's measured cells, from a baseline or from a run.
type Set struct {
	Suite string
	Cells []Entry
	// Invalid has the reason for each cell that could not be measured. Such a Set can be compared, but not stored.
	Invalid map[history.CellID]string
	// Problems concern the whole run.
	Problems []string
	// Skipped holds the cells that a run planned and their version cannot have. It is nil for a stored baseline.
	Skipped map[history.CellID]bool
	// Partial is set by a caller who meant to measure only some cells, so that a comparison does not require the others.
	Partial bool
}

// Entry is what a baseline keeps of one cell.
type Entry struct {
	history.CellID
	// Seeds has one entry for each run that was pooled.
	Seeds []uint64 `json:"seeds"`
	// Runs says how many of the Faults, in their order, are from each run.
	Runs       []int              `json:"runs"`
	Conditions history.Conditions `json:"conditions"`
	// MixedMachines is set if the runs came from different machines. Conditions then describes the first.
	MixedMachines bool                     `json:"mixedMachines,omitempty"`
	Modes         map[history.Mode]Traffic `json:"modes"`
	// Findings counts, for each error-level finding, the faults in which it was one.
	Findings map[history.FindingID]int `json:"findings"`
	// FindingsByTiming splits them. A fault that missed the worst timing is of neither timing.
	FindingsByTiming map[history.Timing]map[history.FindingID]int `json:"findingsByTiming"`
	Faults           []results.Fault                              `json:"faults"`
}

// Traffic sums up one connection mode. It counts only the failures of the faults that are kept.
type Traffic struct {
	results.Counts
	ErrorRate float64 `json:"errorRate"`
}

// Of returns the figures of a run.
func Of(report results.Report) Set {
	set := Set{
		Suite:    report.Suite,
		Invalid:  map[history.CellID]string{},
		Problems: report.Problems,
		Skipped:  map[history.CellID]bool{},
	}
	for _, cell := range report.Cells {
		switch {
		case cell.Verdict == results.Skipped:
			set.Skipped[cell.CellID] = true
		case cell.Verdict == results.Invalid, cell.Broken:
			set.Invalid[cell.CellID], _, _ = strings.Cut(cell.Reasons[0], "\n")
		case len(cell.Undisturbed()) == 0:
			set.Invalid[cell.CellID] = "the machine was overloaded during every fault"
		default:
			set.Cells = append(set.Cells, entryOf(cell, report.Seed))
		}
	}
	return set
}

// Find returns a cell, or nil.
func (s Set) Find(id history.CellID) *Entry {
	if i := slices.IndexFunc(s.Cells, func(cell Entry) bool { return cell.CellID == id }); i >= 0 {
		return &s.Cells[i]
	}
	return nil
}
