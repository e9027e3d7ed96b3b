package report

import (
	"fmt"
	"slices"
	"strings"

	"kindsoak/internal/verdict"
	"kindsoak/results"
	"kindsoak/results/compare"
)

// document is a report in plain words, which text and Markdown each lay out and escape.
type document struct {
	// scope comes first, and says what the verdict is about.
	scope []string
	parts []part
	// verdict is the one line that sums it up, and replay the command to repeat what did not pass.
	verdict, replay string
}

// part has any of a title, a table, notes and code.
type part struct {
	title string
	table table
	notes []note
	code  string
}

type note struct {
	text    string
	details []string
}

func outline(j verdict.Judgement) document {
	d := document{verdict: verdictLine(j)}
	if j.Run != nil {
		d.scope, d.parts = scopeLines(j.Run.Cells), []part{{table: cellTable(j.Run.Cells)}}
		said := map[string]bool{}
		for _, cell := range j.Run.Cells {
			if notes := cellNotes(cell, said); len(notes) > 0 {
				d.parts = append(d.parts, part{title: cell.String(), notes: notes})
			}
		}
		if m := matrixOf(j.Run.Cells, j.VersionChanges); len(m.Versions) > 1 {
			d.parts = append(d.parts, m.parts()...)
		}
		if drift := driftPart(j.Run.Cells, j.Drift); drift.table != nil {
			d.parts = append(d.parts, drift)
		}
		if len(j.Run.Problems) > 0 && j.Comparison == nil {
			d.parts = append(d.parts, part{title: "Problems", notes: notesOf(j.Run.Problems)})
		}
		if j.Verdict != results.Pass {
			d.replay = replayCommand(j.Run)
		}
	}
	if j.Comparison != nil {
		// Beside a run, only what is not the same needs its figures.
		d.parts = append(d.parts, part{
			title: "Comparison",
			table: comparisonTable(j.Comparison.Cells, j.Run == nil),
			notes: notesOf(comparisonNotes(j.Comparison)),
		})
	}
	return d
}

func notesOf(texts []string) []note {
	var notes []note
	for _, text := range texts {
		notes = append(notes, note{text: text})
	}
	return notes
}

// cellNotes gives each remedy, and each long reason, only once in a report.
func cellNotes(cell results.Cell, said map[string]bool) []note {
	var notes []note
	for _, reason := range cell.Reasons {
		lines := strings.Split(reason, "\n")
		if said[reason] {
			lines = lines[:1]
		}
		said[reason] = true
		notes = append(notes, note{text: fmt.Sprintf("%s: %s", cell.Verdict, lines[0]), details: lines[1:]})
	}
	for _, finding := range cell.Findings {
		n := note{text: findingTitle(finding, cell), details: []string{evidenceLine(finding.Evidence[0])}}
		if !said[finding.Remedy] {
			said[finding.Remedy] = true
			n.details = append(n.details, "remedy: "+finding.Remedy)
		}
		notes = append(notes, n)
	}
	if cell.Unattributed > 0 {
		const unattributed = "unattributed: %d of %d failed requests have no known cause"
		notes = append(notes, note{fmt.Sprintf(unattributed, cell.Unattributed, cell.Failed), unattributedLines(cell)})
	}
	notes = append(notes, notesOf(coverageNotes(cell))...)
	return notes
}

func findingTitle(finding results.Finding, cell results.Cell) string {
	found, early := len(finding.Faults), ""
	if slices.Contains(finding.Faults, 0) {
		found, early = found-1, "before any fault, and "
	}
	title := fmt.Sprintf("%s %s, %sin %d of %d faults", finding.Level, finding.ID, early, found, len(cell.PerFault))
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
	return where + ": " + evidence.Text
}

func verdictLine(j verdict.Judgement) string {
	var compared string
	if j.Comparison != nil {
		var verdicts []compare.Verdict
		for _, cell := range j.Comparison.Cells {
			verdicts = append(verdicts, cell.Verdict)
		}
		if compared = tally(verdicts); j.Run == nil {
			return fmt.Sprintf("%s: %s", strings.ToUpper(string(j.Comparison.Verdict)), compared)
		}
		compared = "; against the baseline: " + compared
		if j.Excused {
			compared += " (warning: a regression is not ruled out)"
		}
	}
	var verdicts []results.Verdict
	for _, cell := range j.Run.Cells {
		verdicts = append(verdicts, cell.Verdict)
	}
	counts := tally(verdicts)
	if j.Run.Empty() {
		counts += "; nothing was measured"
	}
	word := strings.ToUpper(string(j.Verdict))
	return fmt.Sprintf("%s: suite %s, seed %d (%s)%s%s",
		word, j.Run.Suite, j.Run.Seed, counts, compared, untestedClause(j.Run.Cells))
}

// tally returns the form "1 fail, 2 pass".
func tally[V ~string](verdicts []V) string {
	var parts []string
	for slices.Sort(verdicts); len(verdicts) > 0; {
		count := len(verdicts)
		verdict := verdicts[0]
		verdicts = slices.DeleteFunc(verdicts, func(v V) bool { return v == verdict })
		parts = append(parts, fmt.Sprintf("%d %s", count-len(verdicts), verdict))
	}
	if len(parts) == 0 {
		return "no cells"
	}
	return strings.Join(parts, ", ")
}
