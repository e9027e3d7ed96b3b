package compare

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// assumedBurst is the loss, in seconds, of a fault that loses requests, where none has been seen.
const assumedBurst = 0.5

// unsteadyLatency keeps an application with a long tail from being inconclusive in every comparison.
const unsteadyLatency = "it has not risen beyond the tolerance, but the faults are too few or too unlike to rule that out"

// unprovenGain keeps a margin that may have grown from ending worse than one that stayed.
const unprovenGain = "the faults are too few to prove that it grew, though they rule out that it shrank beyond the tolerance"

// contrast is the test of one metric in one cell, before its significance level is known.
type contrast struct {
	// metric has its names and its tolerance.
	metric   Metric
	family   family
	estimate estimate
	// rejects reports whether the change is significant at a level.
	rejects func(level float64) bool
	// faults is the smaller side's number.
	faults  int
	allZero bool
	// mayHideLoss is set if lossy faults may have gone unseen.
	mayHideLoss bool
	// boundFromMargin, if set, bounds a change in loss more closely than its count does.
	boundFromMargin *float64
	// errorRate, if set, puts the metric on that scale.
	errorRate func(lost Metric) Metric
}

// estimate holds both sides' means, and the uncertainty of their difference.
type estimate struct {
	old, recent, standardError float64
	// freedom, the degrees of freedom, is 0 if there are too few faults to show their spread.
	freedom float64
}

func (e estimate) student() distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: e.freedom} }

func (e estimate) halfWidth() float64 { return e.student().Quantile(0.95) * e.standardError }

// rejects is a t-test, one-sided in the direction of the change.
func (e estimate) rejects(level float64) bool {
	return e.standardError == 0 || e.student().Survival(math.Abs(e.recent-e.old)/e.standardError) <= level
}

// metrics returns the rows that the contrast adds to a comparison.
func (c contrast) metrics(level float64) []Metric {
	m := c.judge(level)
	switch {
	case c.errorRate != nil:
		return []Metric{m, c.errorRate(m)}
	case c.family == lossByKind && !m.Verdict.IsChange():
		return nil
	}
	return []Metric{m}
}

func (c contrast) judge(level float64) Metric {
	m := c.metric
	m.Old, m.New, m.Verdict = c.estimate.old, c.estimate.recent, Inconclusive
	m.Change = m.New - m.Old
	mayBeLeftOut := m.Name == Latency && m.Change <= m.Tolerance
	if c.estimate.freedom == 0 && mayBeLeftOut {
		m.Verdict, m.Reason = NotCounted, unsteadyLatency
		return m
	}
	if c.estimate.freedom == 0 {
		m.FaultsNeeded = 3 * c.faults
		return m
	}
	half := max(c.estimate.halfWidth(), c.unseenLoss(c.faults))
	m.Interval = &Interval{Low: m.Change - half, High: m.Change + half}
	changed := math.Abs(m.Change) > m.Tolerance && c.rejects(level)
	switch {
	case changed && m.Worsening() > 0:
		m.Verdict = Regressed
	case changed:
		m.Verdict = Improved
	case c.withinTolerance(m, half):
		m.Verdict = Same
	case c.boundFromMargin != nil && max(*c.boundFromMargin, math.Abs(m.Change)) <= m.Tolerance:
		m.Verdict, m.Reason = Same, judgedByMargin
	case m.Name == Margin && m.Worsening()+half <= m.Tolerance:
		m.Verdict, m.Reason = NotCounted, unprovenGain
	case mayBeLeftOut:
		m.Verdict, m.Reason = NotCounted, unsteadyLatency
	default:
		m.FaultsNeeded = c.faultsNeeded(m)
	}
	return m
}

// withinTolerance does not require aimed faults to rule out an improvement, which would cost further rounds.
func (c contrast) withinTolerance(m Metric, half float64) bool {
	if c.family.aimed() {
		return math.Abs(m.Change) <= m.Tolerance && m.Worsening()+half <= m.Tolerance
	}
	return m.Interval.Low >= -m.Tolerance && m.Interval.High <= m.Tolerance
}

func (c contrast) faultsNeeded(m Metric) int {
	// To conclude, the interval must fit between the change and the tolerance, or show the change itself.
	room := max(m.Tolerance-math.Abs(m.Change), math.Abs(m.Change)/2)
	spread := c.estimate.halfWidth()
	needed := max(c.faults+1, int(math.Ceil(float64(c.faults)*spread*spread/(room*room))))
	for c.unseenLoss(needed) > room {
		needed++
	}
	return needed
}

// unseenLoss is the 95% bound on the loss of a fault, if none of so many lost anything.
func (c contrast) unseenLoss(faults int) float64 {
	if !c.mayHideLoss {
		return 0
	}
	lossyShare := 1 - math.Pow(0.05, 1/float64(faults))
	return assumedBurst * lossyShare
}
