package report

import (
	"fmt"
	"slices"
	"strings"

	"kindsoak/results/compare"
	"kindsoak/results/history"
)

func comparedName(cell compare.Cell) string {
	if cell.OldKubernetes != "" {
		return cell.OldKubernetes + " → " + cell.String()
	}
	return cell.String()
}

// comparisonTable has a row for each cell, and beneath it one for each metric and finding,
// or only for those that are not the same.
func comparisonTable(cells []compare.Cell, all bool) table {
	t := table{{"CELL", "METRIC", "OLD", "NEW", "CHANGE", "90% INTERVAL", "TOLERANCE", "VERDICT"}}
	for _, cell := range cells {
		name, words := comparedName(cell), verdictWords(cell.Verdict, cell.FaultsNeeded)
		if cell.NotCompared != "" {
			t = append(t, []string{name, "not compared", "", "", "", "", "", words})
			continue
		}
		oldFaults, newFaults := fmt.Sprint(cell.OldFaults), fmt.Sprint(cell.NewFaults)
		t = append(t, []string{name, "faults", oldFaults, newFaults, "", "", "", words})
		for _, m := range cell.Metrics {
			if all || m.Verdict != compare.Same && m.Name != compare.ErrorRate {
				t = append(t, metricRow(m))
			}
		}
		for _, f := range cell.Findings {
			if all || f.Verdict != compare.Same {
				old, recent := fmt.Sprint("in ", f.Old), fmt.Sprint("in ", f.New)
				t = append(t, []string{"", findingName(f), old, recent, "", "", "", string(f.Verdict)})
			}
		}
	}
	return t
}

func findingName(f compare.Finding) string {
	if f.Timing == history.Worst {
		return string(f.ID) + " (aimed)"
	}
	return string(f.ID)
}

func metricName(m compare.Metric) string {
	of := []string{string(m.Mode), string(m.Kind)}
	if m.Timing == history.Worst {
		of = append(of, "aimed")
		if m.Name == compare.TrafficLost {
			of = append(of, "a pod")
		}
	}
	if of = slices.DeleteFunc(of, func(word string) bool { return word == "" }); len(of) == 0 {
		return string(m.Name)
	}
	return fmt.Sprintf("%s (%s)", m.Name, strings.Join(of, ", "))
}

func isChange(v compare.Verdict) bool { return v == compare.Regressed || v == compare.Improved }

func whatChanged(cell compare.Cell) []string {
	var changes []string
	for _, f := range cell.Findings {
		switch {
		case !isChange(f.Verdict):
		case f.Old == 0:
			changes = append(changes, findingName(f)+" appears")
		case f.New == 0:
			changes = append(changes, findingName(f)+" goes")
		default:
			changes = append(changes, fmt.Sprintf("%s in %d → %d faults", findingName(f), f.Old, f.New))
		}
	}
	for _, m := range cell.Metrics {
		if isChange(m.Verdict) && m.Name != compare.ErrorRate {
			changes = append(changes, fmt.Sprintf("%s %.2f s → %.2f s", metricName(m), m.Old, m.New))
		}
	}
	return changes
}

func metricRow(m compare.Metric) []string {
	scale, unit := 1.0, " s"
	if m.Name == compare.ErrorRate {
		scale, unit = 100, "%"
	}
	plain := func(value float64) string { return fmt.Sprintf("%.2f%s", scale*value, unit) }
	interval := "-"
	if m.Interval != nil {
		interval = fmt.Sprintf("%+.2f to %+.2f", scale*m.Interval.Low, scale*m.Interval.High)
	}
	change, words := fmt.Sprintf("%+.2f%s", scale*m.Change, unit), verdictWords(m.Verdict, m.FaultsNeeded)
	return []string{"", metricName(m), plain(m.Old), plain(m.New), change, interval, plain(m.Tolerance), words}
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
