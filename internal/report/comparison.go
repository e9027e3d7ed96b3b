package report

import (
	"fmt"
	"slices"
	"strings"

	"kindsoak/results/baseline"
	"kindsoak/results/compare"
	"kindsoak/results/history"
)

func comparedName(cell compare.Cell) string {
	if cell.OldKubernetes != "" {
		return cell.OldKubernetes + " → " + cell.String()
	}
	return cell.String()
}

// comparisonTable has a row for each cell, and beneath it one for each metric and finding, or only for those that are not the same.
func comparisonTable(cells []compare.Cell, all bool) table {
	t := table{{"CELL", "METRIC", "OLD", "NEW", "CHANGE", "90% INTERVAL", "TOLERANCE", "VERDICT"}}
	for _, cell := range cells {
		if cell.NotCompared != "" {
			t = append(t, []string{comparedName(cell), "not compared", "", "", "", "", "", string(cell.Verdict)})
			continue
		}
		t = append(t, []string{comparedName(cell), "faults", fmt.Sprint(cell.OldFaults), fmt.Sprint(cell.NewFaults), "", "", "", verdictWords(cell.Verdict, cell.FaultsNeeded)})
		for _, m := range cell.Metrics {
			if all || m.Verdict != compare.Same && m.Name != compare.ErrorRate {
				t = append(t, metricRow(m))
			}
		}
		for _, f := range cell.Findings {
			if all || f.Verdict != compare.Same {
				t = append(t, []string{"", string(f.ID), fmt.Sprint("in ", f.Old), fmt.Sprint("in ", f.New), "", "", "", string(f.Verdict)})
			}
		}
	}
	return t
}

func metricRow(m compare.Metric) []string {
	name := string(m.Name)
	if of := strings.Trim(fmt.Sprintf("%s, %s", m.Mode, m.Kind), ", "); of != "" {
		name += " (" + of + ")"
	}
	scale, unit := 1.0, " s"
	if m.Name == compare.ErrorRate {
		scale, unit = 100, "%"
	}
	plain := func(value float64) string { return fmt.Sprintf("%.2f%s", scale*value, unit) }
	interval := "-"
	if m.Interval != nil {
		interval = fmt.Sprintf("%+.2f to %+.2f", scale*m.Interval.Low, scale*m.Interval.High)
	}
	return []string{"", name, plain(m.Old), plain(m.New), fmt.Sprintf("%+.2f%s", scale*m.Change, unit), interval, plain(m.Tolerance), verdictWords(m.Verdict, m.FaultsNeeded)}
}

func verdictWords(verdict compare.Verdict, needed int) string {
	if needed > 0 {
		return fmt.Sprintf("%s: needs about %d faults a side", verdict, needed)
	}
	return string(verdict)
}

func comparisonNotes(c *compare.Comparison) []string {
	notes := slices.Concat(c.Problems, c.Notes)
	for _, cell := range c.Cells {
		if cell.NotCompared != "" {
			notes = append(notes, comparedName(cell)+" was not compared: "+cell.NotCompared)
		}
	}
	return notes
}

// Changes renders what an update did to a baseline.
func Changes(changes []baseline.Change) string {
	figures := func(cell *baseline.Cell) string {
		if cell == nil {
			return "-"
		}
		var findings []string
		for id := range cell.Findings {
			findings = append(findings, " "+string(id))
		}
		slices.Sort(findings)
		return fmt.Sprintf("%d faults, %.2f%% / %.2f%%%s", len(cell.Faults),
			100*cell.Modes[history.NewConnections].ErrorRate, 100*cell.Modes[history.ReusedConnections].ErrorRate, strings.Join(findings, ""))
	}
	t := table{{"CELL", "BEFORE (ERRORS ON NEW / REUSED)", "AFTER"}}
	var notes []string
	for _, change := range changes {
		either := change.After
		if either == nil {
			either = change.Before
		} else if change.Before != nil {
			for _, difference := range baseline.Differences(change.Before.Conditions, either.Conditions) {
				notes = append(notes, fmt.Sprintf("%s: %s", either.CellID, difference))
			}
		}
		t = append(t, []string{either.String(), figures(change.Before), figures(change.After)})
	}
	var files []string
	for _, change := range changes {
		files = append(files, change.File)
	}
	return document{parts: []part{{table: t, notes: notesOf(notes)}}, verdict: "wrote " + strings.Join(slices.Compact(files), ", ")}.text()
}
