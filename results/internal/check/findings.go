package check

import (
	"fmt"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/measure"
)

// findings checks that the findings are those that the suite or the user expects.
func findings() check {
	return check{
		subject: "the causes of failures",
		needs:   []history.Evidence{history.PodEvents},
		judge:   judgeFindings, soFar: judgeFindings,
	}
}

func judgeFindings(m *measure.Measurement, r result) {
	cell, expect := m.Cell, m.Header.Expect
	for _, id := range expect.Findings {
		r.addIf(!cell.Has(id), failed, fmt.Sprintf("expected the finding %s, which was not made", id))
	}
	// A suite that accepts loss and names no cause does not care about causes. A stall still fails it, as the
	// faults that were to follow did not run.
	causesMatter := expect.Loss == history.LossNone || len(expect.Findings)+len(expect.Allow) > 0
	for _, f := range cell.Findings {
		stalled := f.ID == finding.RolloutStalled
		r.addIf(stalled && f.Accepted != "", notTested, "the faults that were to follow the stall")
		ofWrites := f.ID == finding.WriteLost || f.ID == finding.WriteDoubled // No expectation of lost requests covers them.
		switch {
		case excused(f, expect), f.Certain: // The check that made a certain finding fails it.
		case f.ID == finding.ReadyButNotServing && onlyDoubtfulTimeouts(m): // The check of loss calls it inconclusive.
		case f.Level == finding.Error && (causesMatter || stalled || ofWrites):
			r.add(failed, fmt.Sprintf("unexpected error: %s", f.ID))
		case f.Level == finding.Warning && expect.Strict:
			r.add(failed, fmt.Sprintf("under --strict the warning %s fails", f.ID))
		}
	}
	for _, w := range cell.Warnings {
		r.addIf(expect.Strict && w.Accepted == "", failed, fmt.Sprintf("under --strict the warning at %s fails", w.Place))
	}
}

// excused reports whether the user accepted a finding, or the suite expects or allows it.
func excused(f measure.Finding, expect history.Expectation) bool {
	return f.Accepted != "" || slices.Contains(expect.Findings, f.ID) || slices.Contains(expect.Allow, f.ID)
}
