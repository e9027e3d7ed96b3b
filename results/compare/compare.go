// Package compare tells whether one set of measurements is worse than another. docs/baselines.md gives the method.
package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
)

// Comparison is the judgement of a new set of cells against an old one.
type Comparison struct {
	FormatVersion int     `json:"formatVersion"`
	Verdict       Verdict `json:"verdict"`
	// Problems make the comparison Inconclusive. Notes do not.
	Problems []string `json:"problems,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	Cells    []Cell   `json:"cells"`
}

// Cell is one cell of the new side, against its counterpart.
type Cell struct {
	history.CellID
	// OldKubernetes is set if the counterpart is of another version.
	OldKubernetes string  `json:"oldKubernetes,omitempty"`
	Verdict       Verdict `json:"verdict"`
	// NotCompared says why there are no metrics.
	NotCompared string `json:"notCompared,omitempty"`
	OldFaults   int    `json:"oldFaults"`
	NewFaults   int    `json:"newFaults"`
	// FaultsNeeded estimates how many each side would need to conclude.
	FaultsNeeded int       `json:"faultsNeeded,omitempty"`
	Metrics      []Metric  `json:"metrics"`
	Findings     []Finding `json:"findings"`
}

// Finding tells in how many faults an error-level finding was made on each side.
type Finding struct {
	ID      history.FindingID `json:"id"`
	Old     int               `json:"oldFaults"`
	New     int               `json:"newFaults"`
	Verdict Verdict           `json:"verdict"`
}

// Sets compares the cells of one name.
func Sets(old, recent baseline.Set) Comparison {
	return compare(old, recent, func(id history.CellID) history.CellID { return id })
}

// Versions compares the cells of one version, such as "v1.22.4", with those of another.
func Versions(old baseline.Set, oldVersion string, recent baseline.Set, newVersion string) Comparison {
	return compare(only(old, oldVersion), only(recent, newVersion), func(id history.CellID) history.CellID {
		id.Kubernetes = oldVersion
		return id
	})
}

func only(set baseline.Set, version string) baseline.Set {
	set.Cells = slices.DeleteFunc(slices.Clone(set.Cells), func(cell baseline.Cell) bool { return cell.Kubernetes != version })
	set.Invalid = maps.Clone(set.Invalid)
	maps.DeleteFunc(set.Invalid, func(id history.CellID, _ string) bool { return id.Kubernetes != version })
	return set
}

func compare(old, recent baseline.Set, counterpart func(history.CellID) history.CellID) Comparison {
	c := Comparison{FormatVersion: results.ReportFormat, Problems: slices.Compact(slices.Concat(old.Problems, recent.Problems)), Cells: []Cell{}}
	if old.Suite != recent.Suite && old.Suite != "" {
		c.Notes = append(c.Notes, fmt.Sprintf("the suites differ: %s and %s", old.Suite, recent.Suite))
	}
	ids := slices.SortedFunc(maps.Keys(recent.Invalid), func(a, b history.CellID) int { return cmp.Compare(a.String(), b.String()) })
	for _, cell := range recent.Cells {
		ids = append(ids, cell.CellID)
	}
	var trials [][]*trial
	matched, versions := map[history.CellID]bool{}, map[string]bool{}
	for _, id := range ids {
		oldID := counterpart(id)
		matched[oldID], versions[oldID.Kubernetes] = true, true
		cell := Cell{CellID: id, NotCompared: whyNot(old, oldID, recent, id), Metrics: []Metric{}, Findings: []Finding{}}
		if oldID != id {
			cell.OldKubernetes = oldID.Kubernetes
		}
		var own []*trial
		if before, after := old.Find(oldID), recent.Find(id); cell.NotCompared == "" {
			cell.OldFaults, cell.NewFaults, cell.Findings = len(before.Faults), len(after.Faults), compareFindings(before, after)
			own = trialsOf(before, after)
		}
		c.Cells, trials = append(c.Cells, cell), append(trials, own)
	}
	for _, cell := range old.Cells {
		if versions[cell.Kubernetes] && !matched[cell.CellID] {
			c.Notes = append(c.Notes, fmt.Sprintf("%s is only on the old side: its cell has gone, or was not run", cell.CellID))
		}
	}
	if !slices.ContainsFunc(c.Cells, func(cell Cell) bool { return cell.NotCompared == "" }) {
		c.Problems = append(c.Problems, "no cell has a comparable counterpart")
	}

	levels := significanceLevels(slices.Concat(trials...))
	verdicts := map[Verdict]bool{Inconclusive: len(c.Problems) > 0}
	for i := range c.Cells {
		c.Cells[i].conclude(trials[i], levels)
		verdicts[c.Cells[i].Verdict] = true
	}
	c.Verdict = firstOf(verdicts, Regressed, Inconclusive, Improved)
	return c
}

func whyNot(old baseline.Set, oldID history.CellID, recent baseline.Set, id history.CellID) string {
	before, after := old.Find(oldID), recent.Find(id)
	switch {
	case after == nil:
		return "the new cell is invalid: " + recent.Invalid[id]
	case before == nil && old.Invalid[oldID] != "":
		return "the old cell is invalid: " + old.Invalid[oldID]
	case before == nil:
		return "it has no baseline: the old side lacks " + oldID.String()
	}
	if differences := baseline.Differences(before.Conditions, after.Conditions); len(differences) > 0 {
		return "the conditions differ: " + strings.Join(differences, ", ")
	}
	return ""
}

func (c *Cell) conclude(trials []*trial, levels map[family]float64) {
	verdicts := map[Verdict]bool{Inconclusive: c.NotCompared != ""}
	for _, t := range trials {
		for _, metric := range t.metrics(levels[t.family]) {
			c.Metrics, c.FaultsNeeded = append(c.Metrics, metric), max(c.FaultsNeeded, metric.FaultsNeeded)
			verdicts[metric.Verdict] = true
		}
	}
	for _, finding := range c.Findings {
		verdicts[finding.Verdict] = true
	}
	// A gain in one metric must not hide what may be a regression in another.
	if slices.ContainsFunc(c.Metrics, func(m Metric) bool { return m.Verdict == Inconclusive && m.Change > m.Tolerance }) {
		verdicts[Improved] = false
	}
	if c.Verdict = firstOf(verdicts, Regressed, Improved, Inconclusive); c.Verdict != Inconclusive {
		c.FaultsNeeded = 0
	}
}

func firstOf(found map[Verdict]bool, order ...Verdict) Verdict {
	for _, verdict := range order {
		if found[verdict] {
			return verdict
		}
	}
	return Same
}

// compareFindings counts a finding as new only if it recurs: one that comes now and then is missed by many a baseline.
func compareFindings(old, recent *baseline.Cell) []Finding {
	recurs := func(cell *baseline.Cell, id history.FindingID) bool {
		// A stall ends its cell, so it cannot recur.
		return id == results.RolloutStalled && cell.Findings[id] > 0 || cell.Findings[id] >= 2 && 4*cell.Findings[id] >= len(cell.Faults)
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(old.Findings)), maps.Keys(recent.Findings))
	slices.Sort(ids)
	findings := []Finding{}
	for _, id := range slices.Compact(ids) {
		finding := Finding{id, old.Findings[id], recent.Findings[id], Same}
		if finding.Old == 0 && recurs(recent, id) {
			finding.Verdict = Regressed
		} else if finding.New == 0 && recurs(old, id) {
			finding.Verdict = Improved
		}
		findings = append(findings, finding)
	}
	return findings
}
