package baseline

import (
	"cmp"
	"math"
	"slices"

	"kindsoak/results"
	"kindsoak/results/history"
)

func entryOf(judged results.Cell, seed uint64) Entry {
	cell := Entry{
		CellID:           judged.CellID,
		Seeds:            []uint64{seed},
		Conditions:       judged.Conditions,
		Modes:            map[history.Mode]Traffic{},
		Findings:         map[history.FindingID]int{},
		FindingsByTiming: map[history.Timing]map[history.FindingID]int{},
	}
	for _, fault := range judged.Undisturbed() {
		cell.Faults = append(cell.Faults, stored(fault))
	}
	cell.Runs = []int{len(cell.Faults)}
	for mode, traffic := range judged.Modes {
		// The run's total also has what failed in disturbed faults, and while faults were prepared.
		traffic.Failed = cell.failed(mode)
		cell.Modes[mode] = trafficOf(traffic.Counts)
	}
	for _, finding := range judged.Findings {
		for _, fault := range errorFaults(finding, judged.PerFault) {
			if fault.Disturbed {
				continue
			}
			cell.Findings[finding.ID]++
			if !fault.Missed {
				cell.countFinding(fault.Timing, finding.ID, 1)
			}
		}
	}
	return cell
}

// errorFaults returns the faults in which a finding was an error. A report gives only their number, so
// if it was a warning in some faults, those with the most failed requests are taken.
func errorFaults(finding results.Finding, all []results.Fault) []results.Fault {
	if finding.Level != results.Error {
		return nil
	}
	var faults []results.Fault
	for _, number := range finding.Faults {
		if number >= 1 && number <= len(all) {
			faults = append(faults, all[number-1])
		}
	}
	slices.SortStableFunc(faults, func(a, b results.Fault) int { return cmp.Compare(cost(b), cost(a)) })
	return faults[:min(len(faults), finding.ErrorFaults)]
}

func cost(fault results.Fault) (failed int64) {
	for _, count := range fault.Failed {
		failed += count
	}
	return failed
}

func (e *Entry) countFinding(timing history.Timing, id history.FindingID, faults int) {
	if e.FindingsByTiming[timing] == nil {
		e.FindingsByTiming[timing] = map[history.FindingID]int{}
	}
	e.FindingsByTiming[timing][id] += faults
}

func (e Entry) failed(mode history.Mode) (failed int64) {
	for _, fault := range e.Faults {
		failed += fault.Failed[mode]
	}
	return failed
}

func trafficOf(counts results.Counts) Traffic {
	share := float64(counts.Failed) / float64(max(1, counts.Requests))
	return Traffic{Counts: counts, ErrorRate: math.Round(1e6*share) / 1e6}
}

func stored(fault results.Fault) results.Fault {
	for _, length := range []**results.Seconds{&fault.Terminate, &fault.Drain, &fault.Settle, &fault.Margin, &fault.InRoute} {
		if *length != nil {
			*length = new(rounded(**length))
		}
	}
	if fault.Latency != nil {
		fault.Latency = new(results.Seconds(math.Round(1000*float64(*fault.Latency))) / 1000)
	}
	fault.Stops = slices.Clone(fault.Stops)
	for i, stop := range fault.Stops {
		fault.Stops[i].Lag, fault.Stops[i].Margin = rounded(stop.Lag), rounded(stop.Margin)
		if stop.NodeDelay != nil {
			fault.Stops[i].NodeDelay = new(rounded(*stop.NodeDelay))
		}
	}
	return fault
}

func rounded(s results.Seconds) results.Seconds {
	hundredths := int64(math.Round(100 * float64(s))) // An integer has no negative zero.
	return results.Seconds(hundredths) / 100
}
