// Package baseline holds the per-fault figures of accepted runs, with the conditions they were measured under.
package baseline

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"kindsoak/results"
	"kindsoak/results/history"
)

// Set is a suite's measured cells, from a baseline or from a run.
type Set struct {
	Suite string
	Cells []Cell
	// Invalid tells what could not be measured. Such a Set can be compared, but not stored.
	Invalid map[history.CellID]string
	// Problems concern the whole run.
	Problems []string
}

// Cell is what is kept of one cell.
type Cell struct {
	history.CellID
	// Seeds has one entry for each run that was pooled.
	Seeds      []uint64                 `json:"seeds"`
	Conditions history.Conditions       `json:"conditions"`
	Modes      map[history.Mode]Traffic `json:"modes"`
	// Findings counts, for each error-level finding, the faults in which it was one.
	Findings map[history.FindingID]int `json:"findings"`
	Faults   []results.Fault           `json:"faults"`
}

// Traffic sums up one connection mode.
type Traffic struct {
	results.Counts
	ErrorRate float64 `json:"errorRate"`
}

// Of returns the figures of a run.
func Of(report results.Report) Set {
	set := Set{Suite: report.Suite, Invalid: map[history.CellID]string{}, Problems: report.Problems}
	for _, cell := range report.Cells {
		switch cell.Verdict {
		case results.Invalid:
			set.Invalid[cell.CellID], _, _ = strings.Cut(cell.Reasons[0], "\n")
		case results.Pass, results.Fail:
			set.Cells = append(set.Cells, cellOf(cell, report.Seed))
		case results.Skipped:
		}
	}
	return set
}

func cellOf(judged results.Cell, seed uint64) Cell {
	cell := Cell{
		CellID: judged.CellID, Seeds: []uint64{seed}, Conditions: judged.Conditions,
		Modes: map[history.Mode]Traffic{}, Findings: map[history.FindingID]int{},
	}
	for mode, traffic := range judged.Modes {
		cell.Modes[mode] = trafficOf(traffic.Counts)
	}
	for _, finding := range judged.Findings {
		if finding.Level == results.Error {
			cell.Findings[finding.ID] = finding.ErrorFaults
		}
	}
	for _, fault := range judged.Undisturbed() {
		fault.Terminate, fault.Drain, fault.Settle = rounded(fault.Terminate), rounded(fault.Drain), rounded(fault.Settle)
		cell.Faults = append(cell.Faults, fault)
	}
	return cell
}

func trafficOf(counts results.Counts) Traffic {
	return Traffic{counts, math.Round(1e6*float64(counts.Failed)/float64(max(1, counts.Requests))) / 1e6}
}

func rounded(s *results.Seconds) *results.Seconds {
	if s == nil {
		return nil
	}
	return new(results.Seconds(math.Round(100*float64(*s)) / 100))
}

// Find returns a cell, or nil.
func (s Set) Find(id history.CellID) *Cell {
	if i := slices.IndexFunc(s.Cells, func(cell Cell) bool { return cell.CellID == id }); i >= 0 {
		return &s.Cells[i]
	}
	return nil
}

// Pool joins runs of one suite, which must have measured their common cells alike.
func Pool(sets ...Set) (Set, error) {
	pooled := Set{Invalid: map[history.CellID]string{}}
	for _, set := range sets {
		if pooled.Suite != "" && set.Suite != pooled.Suite {
			return Set{}, fmt.Errorf("runs of the suites %s and %s cannot be pooled", pooled.Suite, set.Suite)
		}
		pooled.Suite, pooled.Problems = set.Suite, append(pooled.Problems, set.Problems...)
		for id, reason := range set.Invalid {
			pooled.Invalid[id] = reason
		}
		for _, cell := range set.Cells {
			earlier := pooled.Find(cell.CellID)
			if earlier == nil {
				pooled.Cells = append(pooled.Cells, cell)
			} else if differences := Differences(earlier.Conditions, cell.Conditions); len(differences) > 0 {
				return Set{}, fmt.Errorf("%s cannot be pooled, as its conditions differ: %s", cell.CellID, strings.Join(differences, ", "))
			} else {
				*earlier = join(*earlier, cell)
			}
		}
	}
	return pooled, nil
}

func join(a, b Cell) Cell {
	joined := Cell{
		CellID: a.CellID, Seeds: slices.Concat(a.Seeds, b.Seeds), Conditions: a.Conditions, Faults: slices.Concat(a.Faults, b.Faults),
		Modes: map[history.Mode]Traffic{}, Findings: map[history.FindingID]int{},
	}
	for _, mode := range history.Modes() {
		x, y := a.Modes[mode], b.Modes[mode]
		joined.Modes[mode] = trafficOf(results.Counts{Requests: x.Requests + y.Requests, Failed: x.Failed + y.Failed, Replayed: x.Replayed + y.Replayed})
	}
	for _, cell := range []Cell{a, b} {
		for id, faults := range cell.Findings {
			joined.Findings[id] += faults
		}
	}
	return joined
}

// Differences returns each condition that differs, in the form "rate 50 → 100".
func Differences(before, after history.Conditions) []string {
	var differences []string
	a, b := reflect.ValueOf(before), reflect.ValueOf(after)
	for i := range a.NumField() {
		if !a.Field(i).Equal(b.Field(i)) {
			name, _, _ := strings.Cut(a.Type().Field(i).Tag.Get("json"), ",")
			differences = append(differences, fmt.Sprintf("%s %#v → %#v", name, a.Field(i), b.Field(i)))
		}
	}
	return differences
}
