package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kindsoak/internal/base/plural"
	"kindsoak/results"
	"kindsoak/results/history"
	"kindsoak/results/verdict"
)

// fact answers one of a reader's questions about a cell. Every format is made from the same facts.
type fact struct {
	Label, Text string
	Details     []string
}

func (f fact) String() string { return f.Label + ": " + f.Text }

// factsOf returns all that there is to say about a cell.
func factsOf(cell results.Cell) []fact {
	return slices.Concat(keyFacts(cell), minorFindingFacts(cell), coverageFacts(cell))
}

// keyFacts tell whether clients noticed, how close it was, why, and the fix.
func keyFacts(cell results.Cell) []fact {
	facts := measuredFacts(cell)
	errors := errorsOf(cell)
	for i, finding := range errors {
		fix := fact{Label: "fix", Text: finding.Remedy}
		if first := slices.IndexFunc(errors, func(f results.Finding) bool { return f.Remedy == finding.Remedy }); first < i {
			fix.Text = fmt.Sprintf("the same as for %s", errors[first].ID)
		} else if finding.Place != nil {
			fix.Details = []string{"at " + finding.Place.String()}
		}
		facts = append(facts, fact{"why", findingTitle(finding, cell), evidenceLines(finding)}, fix)
	}
	if cell.Unattributed > 0 {
		facts = append(facts, fact{"why", unattributedLine(cell), unattributedLines(cell)})
	}
	for _, reason := range furtherReasons(cell) {
		lines := strings.Split(reason, "\n")
		facts = append(facts, fact{string(cell.Verdict), lines[0], lines[1:]})
	}
	if len(cell.BlockedEgress) > 0 {
		facts = append(facts, fact{Label: "blocked", Text: blockedLine(cell)})
	}
	for _, finding := range cell.Findings {
		if finding.Accepted != "" {
			facts = append(facts, fact{Label: "accepted", Text: fmt.Sprintf("%s: %s", finding.ID, finding.Accepted)})
		}
	}
	for _, warning := range cell.Warnings {
		remark := warningRemark(warning)
		text := fmt.Sprintf("%s: %s (%s)", warning.Place, warning.Text, remark.advice())
		facts = append(facts, fact{Label: remark.status(), Text: text})
	}
	return facts
}

// furtherReasons are the reasons for a cell's verdict, without those that repeat its counts or one of its errors.
// For a built-in workload they all stay, since a loss or an error may be just what its suite expects.
func furtherReasons(cell results.Cell) []string {
	if cell.Application == "" || cell.Verdict != results.Fail {
		return cell.Reasons
	}
	return slices.DeleteFunc(slices.Clone(cell.Reasons), func(reason string) bool {
		repeats := func(f results.Finding) bool {
			isReason := func(e results.Evidence) bool { return e.Text == reason }
			return strings.HasSuffix(reason, " "+string(f.ID)) || slices.ContainsFunc(f.Evidence, isReason)
		}
		errors := errorsOf(cell)
		counts := fmt.Sprintf(" %d of %d requests failed", cell.Failed, cell.Requests)
		return slices.ContainsFunc(errors, repeats) || len(errors) > 0 && strings.HasSuffix(reason, counts)
	})
}

func blockedLine(cell results.Cell) string {
	return "the application was not allowed to reach these destinations outside the cluster: " +
		strings.Join(cell.BlockedEgress, ", ") + "; to allow one, give --allow-egress HOST[:PORT]"
}

func minorFindingFacts(cell results.Cell) []fact {
	var facts []fact
	for _, finding := range minorFindings(cell) {
		details := append(evidenceLines(finding), "fix: "+finding.Remedy)
		facts = append(facts, fact{"also", findingTitle(finding, cell), details})
	}
	return facts
}

// measuredFacts is empty for a broken measurement, whose figures say nothing about the workload.
func measuredFacts(cell results.Cell) []fact {
	if !hasFigures(cell) {
		return nil
	}
	var facts []fact
	add := func(label, text string) { facts = append(facts, fact{Label: label, Text: text}) }
	if !cell.Conditions.Unloaded() {
		add("clients", clientsLine(cell))
	}
	if cell.Worker != nil {
		add("stops", workerLine(cell.Worker))
	}
	facts = append(facts, journeyFacts(cell)...)
	if len(cell.Phases) > 0 {
		facts = append(facts, phasesFact(cell.Phases))
	}
	if cell.Streams != nil {
		add("streams", streamsLine(cell.Streams))
	}
	if line := latencyLine(cell); line != "" {
		add("latency", line)
	}
	if longest := longestInRoute(cell); longest > 0 {
		add("dead pods", "still got requests for up to "+roughly(float64(longest)))
	}
	if cell.AllowedLoss > 0 {
		_, lost := cell.CostliestFault()
		add("allowed", fmt.Sprintf("%g s of traffic for each fault; the worst lost %s", cell.AllowedLoss, seconds(&lost)))
	}
	if cell.Margin != nil {
		add("margin", marginNote(cell))
	}
	if hasPublishedMargin(cell) {
		add("real route", publishedMarginNote(cell))
	}
	return facts
}

func hasFigures(cell results.Cell) bool {
	broken := cell.Broken || cell.Verdict == results.Invalid
	return (cell.Requests > 0 || cell.Conditions.Unloaded() && len(cell.PerFault) > 0) && (!broken || cell.Incomplete)
}

// coverageFacts tell what a cell's verdict does not cover.
func coverageFacts(cell results.Cell) []fact {
	facts := []fact{{Label: "missed", Text: missedNote(cell)}, {Label: "machine busy", Text: disturbedNote(cell)}}
	if hasFigures(cell) {
		facts = append(facts, fact{Label: "other routes", Text: lagsLine(cell)})
	}
	for _, line := range cell.NotTested {
		facts = append(facts, fact{Label: "not tested", Text: line})
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Text == "" })
}

func longestInRoute(cell results.Cell) (longest results.Seconds) {
	for _, fault := range cell.Undisturbed() {
		if fault.InRoute != nil {
			longest = max(longest, *fault.InRoute)
		}
	}
	return longest
}

func clientsLine(cell results.Cell) string {
	faults := plural.Count(len(cell.PerFault), "fault")
	if len(cell.Faults) > 0 {
		faults += " (" + kindsLine(cell.Faults) + ")"
	}
	line := fmt.Sprintf("none of %d requests failed in %s", cell.Requests, faults)
	if cell.Failed > 0 {
		var outage results.Seconds
		for _, traffic := range cell.Modes {
			outage = max(outage, traffic.LongestOutage)
		}
		line = fmt.Sprintf("%d of %d requests failed in %s; the longest outage was %s",
			cell.Failed, cell.Requests, faults, roughly(float64(outage)))
	}
	if cell.Replayed > 0 {
		line += fmt.Sprintf("; the HTTP client silently retried %d", cell.Replayed)
	}
	return line
}

func kindsLine(faults map[history.FaultKind]int) string {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(faults)) {
		kinds = append(kinds, fmt.Sprintf("%d %s", faults[kind], kind))
	}
	return strings.Join(kinds, ", ")
}

// cellNotes is a cell's facts for text and Markdown. It leaves out the details that an earlier cell has printed, such
// as the log of a cluster that did not start.
func cellNotes(cell results.Cell, printed map[string]bool) []note {
	var notes []note
	for _, f := range factsOf(cell) {
		n := note{text: f.String(), details: f.Details}
		whole := n.text + strings.Join(n.details, "\n")
		if printed[whole] {
			n.details = nil
		}
		printed[whole] = true
		notes = append(notes, n)
	}
	return notes
}

// summary is the opening of a report as plain sentences, for the formats that programs read.
func summary(j verdict.Judgement) []string {
	lines := []string{headline(j)}
	if j.Run != nil {
		for _, cell := range namedCells(j.Run.Cells) {
			lines = append(lines, cell.inOneLine())
		}
	}
	if j.Comparison != nil {
		lines = append(lines, changeLines(j.Comparison)...)
	}
	return lines
}

func (c namedCell) inOneLine() string {
	parts := []string{c.Title()}
	for _, f := range keyFacts(c.Cell) {
		parts = append(parts, capitalized(f.String()))
	}
	return strings.Join(parts, ". ")
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
