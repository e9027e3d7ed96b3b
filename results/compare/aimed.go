package compare

import (
	"math"
	"slices"

	"kindsoak/internal/base/stats"
	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/history"
)

// The least standard deviation between runs that is assumed, in seconds.
const (
	marginRunSD = 0.02
	lossRunSD   = 0.02
)

// aimedContrasts does not group faults by kind, because a round of three faults is too small for that.
func (s standard) aimedContrasts(old, recent baseline.Entry) []contrast {
	var contrasts []contrast
	oldMargins, newMargins := withoutHighOutliers(s.marginsOf(old), s.marginsOf(recent))
	if len(oldMargins) > 0 && len(newMargins) > 0 {
		metric := Metric{Name: Margin, Tolerance: s.margin.floor}
		contrasts = append(contrasts, aimedContrast(metric, aimedMargin, oldMargins, newMargins, marginRunSD))
	}

	// A pod that stops too soon costs reused connections little, and that in bursts, so the modes share a tolerance.
	modes := commonModes(old, recent)
	var oldLoss float64
	for _, mode := range modes {
		lost, _ := lossesOf(old, mode).mean()
		oldLoss += lost
	}
	for _, mode := range modes {
		metric := Metric{Name: TrafficLost, Mode: mode, Tolerance: s.loss.of(oldLoss)}
		c := aimedContrast(metric, aimedLoss, lossesOf(old, mode), lossesOf(recent, mode), lossRunSD)
		c.mayHideLoss = len(oldMargins) == 0 || len(newMargins) == 0 // The margin measures the distance to loss.
		c.boundFromMargin = lossBoundFromMargin(old, recent, c.estimate)
		contrasts = append(contrasts, c)
	}

	for _, t := range s.times {
		if before, after := timesOf(old, t.of), timesOf(recent, t.of); t.aimedRunSD > 0 && len(before) > 0 && len(after) > 0 {
			oldTime, _ := before.mean()
			metric := Metric{Name: t.name, Tolerance: t.tolerance.of(oldTime)}
			contrasts = append(contrasts, aimedContrast(metric, aimedTimes, before, after, t.aimedRunSD))
		}
	}
	for i := range contrasts {
		contrasts[i].faults = min(len(old.Faults), len(recent.Faults))
	}
	return contrasts
}

func aimedContrast(metric Metric, family family, old, recent observations, runSD float64) contrast {
	metric.Timing = history.Worst
	d := difference{old: blocksOf(old), recent: blocksOf(recent), leastBetween: square(runSD)}
	return contrast{
		metric:   metric,
		family:   family,
		estimate: d.estimate(),
		rejects:  d.conservative().rejects,
		allZero:  old.allZero() && recent.allZero(),
	}
}

func (s standard) marginsOf(cell baseline.Entry) (margins observations) {
	eachFault(cell, func(run int, fault results.Fault) {
		for _, stop := range fault.Stops {
			if s.withoutNodeDelay {
				stop.Margin -= *stop.NodeDelay
			}
			if stop.Worst && !stop.Bound {
				margins = append(margins, observation{value: float64(stop.Margin), weight: 1, run: run})
			}
		}
	})
	return margins
}

func hasNodeDelays(cell baseline.Entry) bool {
	return !slices.ContainsFunc(cell.Faults, func(fault results.Fault) bool {
		return slices.ContainsFunc(fault.Stops, func(stop results.Stop) bool { return stop.NodeDelay == nil })
	})
}

// lossesOf returns the seconds of traffic lost for each pod that was stopped.
func lossesOf(cell baseline.Entry, mode history.Mode) (losses observations) {
	eachFault(cell, func(run int, fault results.Fault) {
		pods := podsStopped(fault)
		lost := float64(fault.Failed[mode]) / float64(cell.Conditions.Rate)
		losses = append(losses, observation{value: lost / pods, weight: pods, run: run})
	})
	return losses
}

func podsStopped(fault results.Fault) float64 { return float64(max(1, fault.Pods, len(fault.Stops))) }

func timesOf(cell baseline.Entry, value figure) (lengths observations) {
	eachFault(cell, func(run int, fault results.Fault) {
		if length := value(fault); length != nil {
			lengths = append(lengths, observation{value: float64(*length), weight: 1, run: run})
		}
	})
	return lengths
}

// withoutHighOutliers Winsorises: it lowers each margin that is far above its run's median.
// A low margin stays as it is, because that is the one that costs requests.
func withoutHighOutliers(old, recent observations) (_, _ observations) {
	const (
		deviationsAllowed = 3    // These are median deviations: about two standard ones.
		leastAllowed      = 0.05 // Margins are rounded, so most may be equal.
	)
	var deviations []float64
	for _, run := range slices.Concat(old.byRun(), recent.byRun()) {
		middle := stats.Median(run.values())
		for _, o := range run {
			deviations = append(deviations, math.Abs(o.value-middle))
		}
	}
	if len(deviations) == 0 {
		return nil, nil
	}
	allowed := max(leastAllowed, deviationsAllowed*stats.Median(deviations))
	capped := func(side observations) (all observations) {
		for _, run := range side.byRun() {
			ceiling := stats.Median(run.values()) + allowed
			for _, o := range run {
				o.value = min(o.value, ceiling)
				all = append(all, o)
			}
		}
		return all
	}
	return capped(old), capped(recent)
}
