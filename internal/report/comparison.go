package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kindsoak/internal/finding"
	"kindsoak/results/compare"
	"kindsoak/results/history"
)

func nameInComparison(cell compare.CellComparison, c *compare.Comparison) string {
	var ids []history.CellID
	for _, other := range c.Cells {
		ids = append(ids, other.CellID)
	}
	return nameAmong(cell.CellID, ids)
}

// changeLines has a line for each cell that got worse or better.
func changeLines(c *compare.Comparison) []string {
	var lines []string
	for _, cell := range c.Cells {
		if cell.Verdict.IsChange() {
			lines = append(lines, changeLine(cell, c))
		}
	}
	return lines
}

func changeLine(cell compare.CellComparison, c *compare.Comparison) string {
	name := nameInComparison(cell, c)
	switch {
	case cell.NotCompared != "":
		return name + " was not compared: " + cell.NotCompared
	case cell.Verdict == compare.Same:
		return name + " " + changeWords[cell.Verdict].one
	case cell.Verdict == compare.Inconclusive:
		return name + " is inconclusive: " + whatIsOpen(cell)
	}
	line := name + " " + whatChanged(cell)
	for _, f := range cell.Findings {
		if fix := finding.Of(f.ID).Remedy; f.Verdict == compare.Regressed && cell.Upstream == nil && !strings.Contains(line, fix) {
			line += fmt.Sprintf(". Fix for %s: %s", f.ID, fix)
		}
	}
	return line
}

// whatChanged completes a sentence that begins with the name of a cell that got worse or better.
func whatChanged(cell compare.CellComparison) string {
	text := changeWords[cell.Verdict].one
	if cell.Trade {
		text = "traded one harm for another"
	}
	if cell.OldKubernetes != "" {
		text += fmt.Sprintf(" from %s to %s", cell.OldKubernetes, cell.Kubernetes)
	}
	worse, better := changesThatAre(compare.Regressed, cell), changesThatAre(compare.Improved, cell)
	if worse != "" && better != "" {
		better = "; what got better: " + better
	}
	text += ": " + worse + better
	if i := slices.IndexFunc(cell.Metrics, isUncountedMargin); i >= 0 {
		text += fmt.Sprintf("; the change of %s does not count, because %s", movement(cell.Metrics[i]), cell.Metrics[i].Reason)
	}
	if u := cell.Upstream; u != nil {
		text += fmt.Sprintf(". Likely cause: since %s, %s (%s)", u.Since, u.Behaviour, u.Reference)
	}
	return text
}

func isUncountedMargin(m compare.Metric) bool {
	return m.Name == compare.Margin && m.Verdict == compare.NotCounted
}

// changesThatAre names each finding and each metric once, although both timings may show it.
func changesThatAre(verdict compare.Verdict, cell compare.CellComparison) string {
	var changes []string
	named := map[string]bool{}
	add := func(name, change string) {
		if !named[name] {
			named[name], changes = true, append(changes, change)
		}
	}
	for _, f := range cell.Findings {
		if f.Verdict == verdict {
			add(string(f.ID), findingChange(f))
		}
	}
	hasFinding := len(changes) > 0
	// The error rate is the loss of random faults in plainer terms, so it stands in for that.
	for _, m := range cell.Metrics {
		confirmed := hasFinding && m.Mode != "" && m.Leans() == verdict
		if (m.Verdict == verdict || confirmed) && (m.Name != compare.TrafficLost || m.Timing == history.Worst || m.Kind != "") {
			add(cmp.Or(string(m.Mode), string(m.Name)), movement(m))
		}
	}
	return strings.Join(changes, ", ")
}

func findingChange(f compare.Finding) string {
	switch {
	case f.Old == 0:
		return string(f.ID) + " appears"
	case f.New == 0:
		return string(f.ID) + " is gone"
	}
	return fmt.Sprintf("%s in %d → %d faults", f.ID, f.Old, f.New)
}

var metricWords = map[compare.MetricName]string{
	compare.ErrorRate: "failed requests",
	compare.Latency:   "latency (p99 of a fault)",
	compare.Terminate: "time to terminate",
	compare.Drain:     "time to drain",
	compare.Settle:    "time until all pods are ready again",
	compare.InRoute:   "time in the route after a kill",
}

// movement returns the form "margin 2.10 s → 1.60 s".
func movement(m compare.Metric) string {
	name := cmp.Or(metricWords[m.Name], string(m.Name))
	switch {
	case m.Name == compare.TrafficLost && m.Timing == history.Worst:
		name = "traffic lost per stopped pod"
	case m.Name == compare.TrafficLost:
		name = "traffic lost per " + cmp.Or(string(m.Kind), "fault")
	}
	if m.Mode != "" {
		name += fmt.Sprintf(" on %s connections", m.Mode)
	}
	return fmt.Sprintf("%s %s → %s", name, inUnit(m, "%.2f", m.Old), inUnit(m, "%.2f", m.New))
}

func inUnit(m compare.Metric, format string, value float64) string {
	if m.Name == compare.ErrorRate {
		return fmt.Sprintf(format, 100*value) + "%"
	}
	return fmt.Sprintf(format, value) + " s"
}

// whatIsOpen names what keeps a cell inconclusive: its findings, and the metric that needs the most faults.
func whatIsOpen(cell compare.CellComparison) string {
	var open []string
	for _, f := range cell.Findings {
		if change := findingChange(f) + ", which may be chance"; f.Verdict == compare.Inconclusive && !slices.Contains(open, change) {
			open = append(open, change)
		}
	}
	needsMost := func(m compare.Metric) bool { return m.FaultsNeeded > 0 && m.FaultsNeeded == cell.FaultsNeeded }
	if i := slices.IndexFunc(cell.Metrics, needsMost); i >= 0 {
		open = append(open, fmt.Sprintf("%s; a verdict needs about %d faults a side", movement(cell.Metrics[i]), cell.FaultsNeeded))
	}
	return strings.Join(open, "; ")
}

// comparisonNotes cover the cells that did not change, and what applies to the whole comparison.
func comparisonNotes(c *compare.Comparison) []string {
	var notes, unchanged []string
	for _, cell := range c.Cells {
		switch cell.Verdict {
		case compare.Inconclusive:
			notes = append(notes, changeLine(cell, c))
		case compare.Same:
			unchanged = append(unchanged, nameInComparison(cell, c))
		}
	}
	if len(unchanged) > 0 {
		notes = append(notes, "unchanged: "+strings.Join(unchanged, ", "))
	}
	return slices.Concat(c.Problems, notes, c.Notes)
}
