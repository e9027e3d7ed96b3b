package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"kindsoak/internal/base/plural"
	"kindsoak/results/compare"
	"kindsoak/results/history"
	"kindsoak/results/verdict"
)

// WriteVerbose is Write with the comparison's full table, which only text and Markdown otherwise leave out.
func WriteVerbose(w io.Writer, format Format, j verdict.Judgement) error {
	if format != Text && format != Markdown {
		return Write(w, format, j)
	}
	d, c := outline(j, Search{}), j.Comparison
	d.parts = append(d.parts, part{title: "All figures", table: comparisonTable(c, c.Cells), notes: notesOf(comparisonKey(c))})
	return d.write(w, format)
}

// comparisonTable has a row for each of the given cells, and beneath it one for each metric and finding.
func comparisonTable(c *compare.Comparison, cells []compare.CellComparison) table {
	t := table{{"WORKLOAD", "OLD", "NEW", "CHANGE", "90% INTERVAL", "TOLERANCE", "VERDICT"}}
	for _, cell := range cells {
		name := nameInComparison(cell, c)
		if cell.NotCompared != "" {
			t = append(t, []string{name, "-", "-", "", "not compared", "", string(cell.Verdict)})
			continue
		}
		oldFaults, newFaults := plural.Count(cell.OldFaults, "fault"), plural.Count(cell.NewFaults, "fault")
		t = append(t, []string{name, oldFaults, newFaults, "", "", "", string(cell.Verdict)})
		for _, m := range cell.Metrics {
			t = append(t, metricRow(m))
		}
		for _, f := range cell.Findings {
			old, recent := fmt.Sprint("in ", f.Old), fmt.Sprint("in ", f.New)
			t = append(t, []string{rowName(string(f.ID), f.Timing), old, recent, "", "", "", string(f.Verdict)})
		}
	}
	return t.withoutBlankColumns()
}

// rowName returns the form "  traffic-lost (new, worst timing)".
func rowName(name string, timing history.Timing, qualifiers ...string) string {
	if timing == history.Worst {
		qualifiers = append(qualifiers, "worst timing")
	}
	if qualifiers = slices.DeleteFunc(qualifiers, func(word string) bool { return word == "" }); len(qualifiers) > 0 {
		name += " (" + strings.Join(qualifiers, ", ") + ")"
	}
	return "  " + name
}

func metricRow(m compare.Metric) []string {
	interval, verdict := "-", string(m.Verdict)
	if m.Interval != nil {
		interval = strings.TrimRight(inUnit(m, "%+.2f", m.Interval.Low), " s%") + " to " + inUnit(m, "%+.2f", m.Interval.High)
	}
	if m.Reason != "" {
		verdict += " *"
	}
	return []string{
		rowName(string(m.Name), m.Timing, string(m.Mode), string(m.Kind)), inUnit(m, "%.2f", m.Old), inUnit(m, "%.2f", m.New),
		inUnit(m, "%+.2f", m.Change), interval, inUnit(m, "%.2f", m.Tolerance), verdict,
	}
}

// comparisonKey explains the table.
func comparisonKey(c *compare.Comparison) []string {
	var key []string
	for _, cell := range c.Cells {
		for _, m := range cell.Metrics {
			if line := fmt.Sprintf("* %s: %s", m.Verdict, m.Reason); m.Reason != "" && !slices.Contains(key, line) {
				key = append(key, line)
			}
		}
	}
	if len(c.Cells) > 0 && c.Cells[0].OldKubernetes != "" {
		key = append(key, fmt.Sprintf("OLD is %s, and NEW is %s", c.Cells[0].OldKubernetes, c.Cells[0].Kubernetes))
	}
	return append(key,
		"TOLERANCE: the least change that counts. 90% INTERVAL: where the true change is likely to lie",
		"worst timing: in faults that came when the route was slowest to stop sending to a pod. new, reused: on such connections",
		"traffic-lost: the seconds of traffic that one fault costs; at the worst timing, that one stopped pod costs",
		"margin: how long a pod kept serving after requests to it ended. terminate: from its deletion to its exit",
		"drain: from a node's cordon until its pods have left. settle: until all pods are ready again",
	)
}
