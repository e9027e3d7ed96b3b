package check

import (
	"fmt"
	"maps"
	"slices"

	"kindsoak/internal/base/plural"
	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/measure"
)

// loss checks the number of failed requests against what the suite or the user expects.
func loss() check {
	return check{
		subject: "whether requests are lost",
		needs:   []history.Evidence{history.Requests},
		judge:   judgeFinalLoss, soFar: judgeLoss,
	}
}

// judgeFinalLoss neither blames nor clears the workload for timeouts that this machine may have caused.
// That waits for the end, as a later fault may yet show a loss that is the workload's.
func judgeFinalLoss(m *measure.Measurement, r result) {
	doubtful := m.Tally.TimedOutStrained
	text := plural.Count(doubtful, "request") + " timed out for no known cause while this machine was short of CPU"
	if onlyDoubtfulTimeouts(m) {
		r.add(inconclusive, "inconclusive: "+text+". Lower --rate, or use a machine with more cores")
		return
	}
	r.addIf(doubtful > 0, notTested, "whether the application was to blame when "+text)
	judgeLoss(m, r)
}

// onlyDoubtfulTimeouts reports whether the loss that would fail the cell may all be this machine's. Where other pods
// timed out too, a new pod's timeouts do not show that it was ready too soon.
func onlyDoubtfulTimeouts(m *measure.Measurement) bool {
	doubtful := m.Tally.TimedOutStrained
	coldUnexcused := func(f measure.Finding) bool { return f.ID == finding.ReadyButNotServing && f.Accepted == "" }
	if doubtful > 0 && slices.ContainsFunc(m.Cell.Findings, coldUnexcused) {
		doubtful += m.Tally.TimedOutStrainedCold
	}
	return doubtful > 0 && doubtful == unexcusedLoss(m.Cell) && m.Header.Expect.Loss == history.LossNone && m.Cell.AllowedLoss == 0
}

func unexcusedLoss(cell measure.Cell) int64 {
	return cell.FailedUndisturbed() - cell.FailedAccepted - cell.Unavoidable()
}

func judgeLoss(m *measure.Measurement, r result) {
	cell, expected := m.Cell, m.Header.Expect.Loss
	lost, unexcused := cell.FailedUndisturbed(), unexcusedLoss(cell)
	switch {
	case expected == history.LossSome && lost == 0:
		r.add(failed, fmt.Sprintf("expected loss, but none of %d requests failed", cell.Requests))
	case cell.AllowedLoss > 0:
		for _, reason := range overAllowance(m) {
			r.add(failed, reason)
		}
	case expected != history.LossNone, unexcused <= 0:
	case cell.FailedAccepted > 0:
		r.add(failed, fmt.Sprintf("%d of %d failed requests have no accepted cause", unexcused, lost))
	default:
		r.add(failed, fmt.Sprintf("expected no loss, but %d of %d requests failed", lost, cell.Requests))
	}
}

// overAllowance returns the ways in which the loss exceeds --allow-loss.
func overAllowance(m *measure.Measurement) []string {
	var reasons []string
	cell := m.Cell
	if early := m.Tally.FailedBeforeFaults; early > 0 {
		reasons = append(reasons, fmt.Sprintf("loss is allowed only in a fault, but %d failed before any", early))
	}
	if number, lost := cell.CostliestFault(); lost > cell.AllowedLoss {
		reasons = append(reasons, fmt.Sprintf("fault %d (%s) cost %.2f s of traffic, and %g s is allowed",
			number, cell.PerFault[number-1].Kind, lost, cell.AllowedLoss))
	}
	// Preparing a drain deletes pods one at a time, so each of those may cost as much as a fault.
	for _, number := range slices.Sorted(maps.Keys(m.Tally.FailedPreparing)) {
		most := slices.Max(slices.Collect(maps.Values(m.Tally.FailedPreparing[number])))
		lost := measure.Seconds(most) / measure.Seconds(max(1, cell.Conditions.Rate)*max(1, m.Life.PodsMovedFor(number)))
		if lost > cell.AllowedLoss {
			return append(reasons, fmt.Sprintf("preparing fault %d (%s) cost %.2f s of traffic for each pod moved, "+
				"and %g s is allowed", number, cell.PerFault[number-1].Kind, lost, cell.AllowedLoss))
		}
	}
	return reasons
}
