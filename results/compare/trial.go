package compare

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// usualBurst is the loss, in seconds, that is assumed of a lossy fault where none has been seen.
const usualBurst = 0.5

// trial is one metric of one cell.
type trial struct {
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
	// errorRate, if set, puts the metric on that scale.
	errorRate func(lost Metric) Metric
}

// estimate holds both sides' means, and the uncertainty of their difference.
type estimate struct {
	old, recent, standardError float64
	// freedom is 0 if there are too few faults to show their spread.
	freedom float64
}

func (e estimate) student() distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: e.freedom} }

func (e estimate) halfWidth() float64 { return e.student().Quantile(0.95) * e.standardError }

// rejects is a t-test, one-sided in the direction of the change.
func (e estimate) rejects(level float64) bool {
	return e.standardError == 0 || e.student().Survival(math.Abs(e.recent-e.old)/e.standardError) <= level
}

// metrics returns what is to be shown of the trial.
func (t trial) metrics(level float64) []Metric {
	m := t.judge(level)
	switch {
	case t.errorRate != nil:
		return []Metric{m, t.errorRate(m)}
	case t.family == lossByKind && m.Verdict != Regressed && m.Verdict != Improved:
		return nil
	}
	return []Metric{m}
}

func (t trial) judge(level float64) Metric {
	m := t.metric
	m.Old, m.New, m.Verdict = t.estimate.old, t.estimate.recent, Inconclusive
	m.Change = m.New - m.Old
	if t.estimate.freedom == 0 {
		m.FaultsNeeded = 3 * t.faults
		return m
	}
	half := max(t.estimate.halfWidth(), t.unseenLoss(t.faults))
	m.Interval = &Interval{Low: m.Change - half, High: m.Change + half}
	changed := math.Abs(m.Change) > m.Tolerance && t.rejects(level)
	switch {
	case changed && m.worsening() > 0:
		m.Verdict = Regressed
	case changed:
		m.Verdict = Improved
	case t.withinTolerance(m, half):
		m.Verdict = Same
	default:
		m.FaultsNeeded = t.faultsNeeded(m)
	}
	return m
}

// withinTolerance does not ask aimed faults to rule out a gain: no gate needs that, and it would cost further rounds.
func (t trial) withinTolerance(m Metric, half float64) bool {
	if t.family.aimed() {
		return math.Abs(m.Change) <= m.Tolerance && m.worsening()+half <= m.Tolerance
	}
	return m.Interval.Low >= -m.Tolerance && m.Interval.High <= m.Tolerance
}

func (t trial) faultsNeeded(m Metric) int {
	// To conclude, the interval must fit between the change and the tolerance, or show the change itself.
	room := max(m.Tolerance-math.Abs(m.Change), math.Abs(m.Change)/2)
	spread := t.estimate.halfWidth()
	needed := max(t.faults+1, int(math.Ceil(float64(t.faults)*spread*spread/(room*room))))
	for t.unseenLoss(needed) > room {
		needed++
	}
	return needed
}

// unseenLoss is the 95% bound on the loss of a fault, if none of so many lost anything.
func (t trial) unseenLoss(faults int) float64 {
	if !t.mayHideLoss {
		return 0
	}
	lossyShare := 1 - math.Pow(0.05, 1/float64(faults))
	return usualBurst * lossyShare
}
