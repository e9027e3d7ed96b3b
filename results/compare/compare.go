// Package compare decides whether one set of measurements is worse than another.
// docs/baselines.md gives the method.
package compare

import (
	"fmt"
	"slices"

	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/history"
)

// Verdict is the judgement of a metric, a cell or a comparison.
type Verdict string

// The verdicts. Same rules out a change beyond the tolerance; Inconclusive neither shows one nor rules it out.
const (
	Same         Verdict = "same"
	Regressed    Verdict = "regressed"
	Improved     Verdict = "improved"
	Inconclusive Verdict = "inconclusive"
	// NotCounted is only for a metric: one whose change is outweighed by an opposite change in harm,
	// a latency that shows no rise and cannot rule one out, or a margin whose gain is not proven.
	NotCounted Verdict = "not-counted"
)

// IsChange reports whether the verdict is Regressed or Improved.
func (v Verdict) IsChange() bool { return v == Regressed || v == Improved }

// Comparison is the judgement of a new set of cells against an old one.
type Comparison struct {
	FormatVersion int     `json:"formatVersion"`
	Verdict       Verdict `json:"verdict"`
	// Problems make the comparison Inconclusive. Notes do not.
	Problems []string `json:"problems,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Cells has those that regressed first, and then those that improved.
	Cells []CellComparison `json:"cells"`
}

// ComparedNothing reports whether no cell could be compared. Allowing an inconclusive result never excuses that.
func (c Comparison) ComparedNothing() bool {
	return !slices.ContainsFunc(c.Cells, func(cell CellComparison) bool { return cell.NotCompared == "" })
}

// CellComparison is one cell of the new side against its counterpart, or a cell that only the old side has.
type CellComparison struct {
	history.CellID
	// OldKubernetes is set if the counterpart is of another version.
	OldKubernetes string  `json:"oldKubernetes,omitempty"`
	Verdict       Verdict `json:"verdict"`
	// Trade is set if one harm went and another came. The verdict is then Regressed.
	Trade    bool            `json:"trade,omitempty"`
	Upstream *UpstreamChange `json:"upstream,omitempty"`
	// NotCompared says why there are no metrics.
	NotCompared string `json:"notCompared,omitempty"`
	OldFaults   int    `json:"oldFaults"`
	NewFaults   int    `json:"newFaults"`
	// FaultsNeeded estimates how many each side would need to conclude.
	FaultsNeeded int       `json:"faultsNeeded,omitempty"`
	Metrics      []Metric  `json:"metrics"`
	Findings     []Finding `json:"findings"`
}

// Sets compares the cells of one name.
func Sets(old, recent baseline.Set) Comparison {
	return sides{old: old, recent: recent}.compare()
}

// Versions compares the cells of one version, such as "v1.22.4", with those of another.
func Versions(old baseline.Set, oldVersion string, recent baseline.Set, newVersion string) Comparison {
	s := sides{old: only(old, oldVersion), recent: only(recent, newVersion)}
	if oldVersion != newVersion {
		s.oldVersion, s.newVersion = oldVersion, newVersion
	}
	return s.compare()
}

func (s sides) compare() Comparison {
	c := Comparison{
		FormatVersion: results.ReportFormat,
		Problems:      slices.Compact(slices.Concat(s.old.Problems, s.recent.Problems)),
		Cells:         []CellComparison{},
	}
	if s.old.Suite != s.recent.Suite && s.old.Suite != "" {
		c.Notes = append(c.Notes, fmt.Sprintf("the suites differ: %s and %s", s.old.Suite, s.recent.Suite))
	}
	var pairs []pair
	for _, id := range idsOf(s.recent) {
		pairs = append(pairs, s.pair(id))
	}
	levels := finalLevels(pairs)
	for _, p := range pairs {
		c.Cells = append(c.Cells, p.conclude(levels))
		for _, note := range p.notes {
			if !slices.Contains(c.Notes, note) {
				c.Notes = append(c.Notes, note)
			}
		}
	}
	gone, notes := s.unmatched()
	c.Cells, c.Notes = append(c.Cells, gone...), append(c.Notes, notes...)
	if c.ComparedNothing() {
		c.Problems = append(c.Problems, "no cell has a comparable counterpart")
	}
	sortByUrgency(c.Cells)

	verdicts := map[Verdict]bool{Inconclusive: len(c.Problems) > 0}
	for _, cell := range c.Cells {
		verdicts[cell.Verdict] = true
	}
	c.Verdict = firstOf(verdicts, Regressed, Inconclusive, Improved)
	return c
}

func firstOf(found map[Verdict]bool, order ...Verdict) Verdict {
	for _, verdict := range order {
		if found[verdict] {
			return verdict
		}
	}
	return Same
}
