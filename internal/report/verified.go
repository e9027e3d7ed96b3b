package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kindsoak/internal/base/plural"
	"kindsoak/results"
)

// verifiedClauses say what the verdict on a user's application rests on.
func verifiedClauses(cells []results.Cell) []string {
	var readBack, acknowledged int64
	var kinds []string
	for _, cell := range cells {
		switch {
		case !hasFigures(cell):
		case cell.Ledger != nil:
			readBack, acknowledged = readBack+cell.Ledger.Verified, acknowledged+cell.Ledger.Acknowledged
		case cell.Application != "" || cell.Steps != nil:
			kinds = append(kinds, verifiedWithoutLedger(cell))
		}
	}
	slices.Sort(kinds)
	if readBack < acknowledged {
		kinds = append(kinds, fmt.Sprintf("%d of %s read back", readBack, plural.Count(acknowledged, "write")))
	} else if acknowledged > 0 {
		kinds = append(kinds, plural.Count(readBack, "write")+" read back")
	}
	return slices.Compact(kinds)
}

func verifiedWithoutLedger(cell results.Cell) string {
	switch {
	case cell.Worker != nil:
		return "the worker's work was not verified"
	case cell.Steps != nil:
		return "journeys checked, but no write read back"
	case cell.Streams != nil:
		return "streams checked, but not their messages"
	case cell.Answers.Text && cell.Answers.Assets > 0:
		return "checked by status and text, with the page's scripts and styles"
	case cell.Answers.Text:
		return "checked by status and text"
	case cell.Answers.Assets > 0:
		return "checked by status, with the page's scripts and styles"
	}
	return "checked by response status only"
}

func ledgerLine(l *results.Ledger) string {
	line := fmt.Sprintf("%d acknowledged, %d read back, %d lost, %d doubled (warm-up included)", l.Acknowledged, l.Verified, l.Lost, l.Doubled)
	for _, remark := range []struct {
		count int64
		text  string
	}{
		{l.Unknown, "could not be looked up"},
		{l.Late, "of the lost showed up too late"},
		{l.Replayed, "of the doubled had been sent twice by the client"},
		{l.VerifiedEarly, "were not read again at the end, as the run was long"},
		{l.Unacknowledged, "more got no acknowledgement, and may have happened or not"},
	} {
		if remark.count > 0 {
			line += fmt.Sprintf("; %d %s", remark.count, remark.text)
		}
	}
	return line
}

// journeyFacts tell what became of the writes, and name each step that failed.
func journeyFacts(cell results.Cell) []fact {
	var facts []fact
	if cell.Ledger != nil {
		facts = append(facts, fact{Label: "writes", Text: ledgerLine(cell.Ledger)})
	}
	for _, step := range cell.Steps {
		var outcomes []string
		for _, outcome := range slices.Sorted(maps.Keys(step.Outcomes)) {
			outcomes = append(outcomes, fmt.Sprintf("%d %s", step.Outcomes[outcome], outcome))
		}
		text := fmt.Sprintf("%s failed %d of %d times (%s)", step.Name, step.Failed, step.Requests, strings.Join(outcomes, ", "))
		if len(step.Pods) > 0 {
			text += ", first on " + strings.Join(step.Pods, ", ")
		}
		if step.Failed > 0 {
			facts = append(facts, fact{Label: "journey", Text: text})
		}
	}
	return facts
}

func journeyLine(cell results.Cell) string {
	var steps []string
	for _, step := range cell.Steps {
		steps = append(steps, step.Name)
	}
	return fmt.Sprintf("a journey: %s (%s, %d per second on new connections and as many on reused ones)",
		strings.Join(steps, ", "), cell.Conditions.Protocol, cell.Conditions.Rate)
}
