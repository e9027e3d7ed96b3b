package compare

import (
	"cmp"
	"slices"
)

// isHarm reports whether clients feel the metric. The others measure the distance to harm, or how long things take.
func (m Metric) isHarm() bool {
	harms := func(t timeMetric) bool { return t.name == m.Name && t.harm }
	return m.Name == TrafficLost || m.Name == ErrorRate || slices.ContainsFunc(timeMetrics, harms)
}

// harmChange is how the harm in a cell moved in one direction, Improved or Regressed.
type harmChange struct {
	// felt is set if clients felt the change, and finding if an error-level finding came or went.
	felt, finding bool
}

func (c CellComparison) harmChange(direction Verdict) (h harmChange) {
	h.finding = slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Leans() == direction })
	for _, m := range c.Metrics {
		// A few faults cannot prove a change in loss alone, but a finding that changed with it confirms it.
		h.felt = h.felt || m.isHarm() && (m.Verdict == direction || h.finding && m.Leans() == direction)
	}
	return h
}

// rankHarmFirst marks the metrics that moved against the change in harm as NotCounted.
func (c *CellComparison) rankHarmFirst() {
	less, more := c.harmChange(Improved), c.harmChange(Regressed)
	for i, m := range c.Metrics {
		var reason string
		switch leans := m.Leans(); {
		case m.isHarm():
		case leans == Regressed && less.felt:
			reason = "fewer requests fail"
		case leans == Regressed && less.finding && m.Name == Margin && m.New >= 0:
			reason = "the old margin was due to the error that is gone"
		case leans == Improved && more.felt:
			reason = "more requests fail"
		case leans == Improved && more.finding && m.Name == Margin:
			reason = "the new margin is due to the new error"
		}
		if reason != "" {
			c.Metrics[i].Verdict, c.Metrics[i].Reason, c.Metrics[i].FaultsNeeded = NotCounted, reason, 0
		}
	}
	c.Trade = c.provesHarmChange(Improved) && c.provesHarmChange(Regressed)
}

func (c CellComparison) provesHarmChange(direction Verdict) bool {
	return slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Verdict == direction }) ||
		slices.ContainsFunc(c.Metrics, func(m Metric) bool { return m.isHarm() && m.Verdict == direction })
}

// Leans returns the verdict, or for an inconclusive change beyond the tolerance the one that it points to.
func (m Metric) Leans() Verdict {
	switch {
	case m.Verdict == Inconclusive && m.Worsening() > m.Tolerance:
		return Regressed
	case m.Verdict == Inconclusive && m.Worsening() < -m.Tolerance:
		return Improved
	}
	return m.Verdict
}

// Leans returns the verdict, or for an inconclusive finding the one that it points to.
func (f Finding) Leans() Verdict {
	switch {
	case f.Verdict != Inconclusive:
		return f.Verdict
	case f.New == 0:
		return Improved
	}
	return Regressed
}

// sortByUrgency puts regressions first and improvements next, each in order of how much the harm changed.
func sortByUrgency(cells []CellComparison) {
	urgency := func(c CellComparison) (rank int) {
		if rank = map[Verdict]int{Regressed: 6, Improved: 3}[c.Verdict]; rank == 0 {
			return 0
		}
		switch change := c.harmChange(c.Verdict); {
		case change.felt:
			return rank + 2
		case change.finding:
			return rank + 1
		}
		return rank
	}
	slices.SortStableFunc(cells, func(a, b CellComparison) int { return cmp.Compare(urgency(b), urgency(a)) })
}
