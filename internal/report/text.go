package report

import (
	"fmt"
	"strings"

	"kindsoak/results"
)

func runText(r results.Report) string {
	var out strings.Builder
	out.WriteString(cellTable(r.Cells).text())
	remedies, said := map[string]bool{}, map[string]bool{}
	for _, cell := range r.Cells {
		notes := cellNotes(cell, remedies)
		if len(notes) == 0 {
			continue
		}
		fmt.Fprintf(&out, "\n%s\n", printable(cell.String()))
		for _, note := range notes {
			// A cluster that cannot start gives all its cells one long reason.
			if first, _, long := strings.Cut(note, "\n"); long && said[note] {
				note = first + " (see above)"
			}
			said[note] = true
			for line := range strings.SplitSeq(note, "\n") {
				fmt.Fprintf(&out, "  %s\n", printable(line))
			}
		}
	}
	out.WriteString("\n")
	for _, line := range closingLines(r) {
		out.WriteString(printable(line) + "\n")
	}
	return out.String()
}

// cellNotes gives each remedy only once in a report.
func cellNotes(cell results.Cell, remedies map[string]bool) []string {
	var notes []string
	for _, reason := range cell.Reasons {
		notes = append(notes, fmt.Sprintf("%s: %s", cell.Verdict, reason))
	}
	for _, finding := range cell.Findings {
		notes = append(notes, findingTitle(finding, cell), "  "+evidenceLine(finding.Evidence[0]))
		if !remedies[finding.Remedy] {
			remedies[finding.Remedy] = true
			notes = append(notes, "  remedy: "+finding.Remedy)
		}
	}
	if cell.Unattributed > 0 {
		notes = append(notes, fmt.Sprintf("unattributed: %d of %d failed requests have no known cause", cell.Unattributed, cell.Failed))
	}
	return notes
}

func findingTitle(finding results.Finding, cell results.Cell) string {
	title := fmt.Sprintf("%s %s, in %d of %d faults", finding.Level, finding.ID, len(finding.Faults), len(cell.PerFault))
	if finding.Failed > 0 {
		title += fmt.Sprintf(", %d failed", finding.Failed)
	}
	return title
}

func evidenceLine(evidence results.Evidence) string {
	where := fmt.Sprintf("fault %d", evidence.Fault)
	if evidence.Fault == 0 {
		where = "before any fault"
	}
	if evidence.Pod != "" {
		where += ", pod " + evidence.Pod
	}
	return printable(where + ": " + evidence.Text)
}

func closingLines(r results.Report) []string {
	counts := map[results.Verdict]int{}
	for _, cell := range r.Cells {
		counts[cell.Verdict]++
	}
	var parts []string
	for _, verdict := range []results.Verdict{results.Pass, results.Fail, results.Invalid, results.Skipped} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	if counts[results.Skipped] == len(r.Cells) {
		parts = append(parts, "nothing was measured")
	}
	lines := append([]string{}, r.Problems...)
	lines = append(lines, fmt.Sprintf("%s: suite %s, seed %d (%s)", strings.ToUpper(string(r.Verdict)), r.Suite, r.Seed, strings.Join(parts, ", ")))
	if r.Verdict != results.Pass {
		lines = append(lines, "replay: "+replayCommand(r))
	}
	return lines
}

func timelineText(t results.Timeline) string {
	rows := table{{"TIME", "SOURCE", "POD", "WHAT"}}
	for _, entry := range t.Entries {
		mark := " "
		if entry.Inferred {
			mark = "~"
		}
		rows = append(rows, []string{fmt.Sprintf("%s%+7.3f", mark, entry.At), string(entry.Source), entry.Pod, entry.Text})
	}
	return fmt.Sprintf("%s\n\n%s\nTimes are seconds from the fault's start; ~ marks one that is inferred. The source `target` is the server's own word.\n",
		printable(fmt.Sprintf("%s, fault %d: %s", t.CellID, t.Fault, t.Kind)), rows.text())
}
