package compare

import (
	"math"
	"slices"

	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/history"
)

// MetricName names what is compared.
type MetricName string

// The metrics. All but ErrorRate are in seconds a fault.
const (
	TrafficLost MetricName = "traffic-lost"
	// ErrorRate is TrafficLost on another scale, and shares its verdict.
	ErrorRate MetricName = "error-rate"
	Terminate MetricName = "terminate"
	Drain     MetricName = "drain"
	Settle    MetricName = "settle"
)

// Metric is one figure on both sides.
type Metric struct {
	Name MetricName   `json:"name"`
	Mode history.Mode `json:"mode,omitempty"`
	// Kind is set if the metric covers only one kind of fault. Such a one is listed only if it changed.
	Kind   history.FaultKind `json:"kind,omitempty"`
	Old    float64           `json:"old"`
	New    float64           `json:"new"`
	Change float64           `json:"change"`
	// Interval is nil if there are too few faults for one.
	Interval     *Interval `json:"interval,omitempty"`
	Tolerance    float64   `json:"tolerance"`
	Verdict      Verdict   `json:"verdict"`
	FaultsNeeded int       `json:"faultsNeeded,omitempty"`
}

// Interval holds the change with 90% confidence, so that each end is a bound with 95%.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// family is a group of tests that share a part of the chance of a false alarm.
type family int

const (
	lossOverall family = iota
	lossByKind
	times
)

// falseAlarms adds up to 5% for a whole comparison. Most goes to loss, where changes are hardest to see.
var falseAlarms = map[family]float64{lossOverall: 0.035, lossByKind: 0.005, times: 0.01}

// tolerance is the larger of a floor, in seconds, and a share of the old figure.
type tolerance struct{ floor, share float64 }

var tolerances = map[MetricName]tolerance{
	TrafficLost: {0.1, 0.5},
	Terminate:   {1, 0.25},
	// These two end on the kubelet's and the probes' one-second ticks.
	Drain:  {2, 0.25},
	Settle: {2, 0.25},
}

// usualBurst is the loss, in seconds, that is assumed of a lossy fault where none has been seen.
const usualBurst = 0.5

// trial is one metric of one cell.
type trial struct {
	Metric
	family      family
	sample      sample
	old, recent *baseline.Cell
}

func trialsOf(old, recent *baseline.Cell) []*trial {
	var trials []*trial
	add := func(metric Metric, family family, value func(results.Fault) *results.Seconds) {
		if s := sampleOf(old.Faults, recent.Faults, family == times, value); s.size() > 0 {
			trials = append(trials, &trial{metric, family, s, old, recent})
		}
	}
	var kinds []history.FaultKind
	for _, fault := range recent.Faults {
		kinds = append(kinds, fault.Kind)
	}
	slices.Sort(kinds)
	kinds = slices.Compact(kinds)
	for _, mode := range history.Modes() {
		lost := func(f results.Fault) *results.Seconds {
			return new(results.Seconds(f.Failed[mode]) / results.Seconds(recent.Conditions.Rate))
		}
		add(Metric{Name: TrafficLost, Mode: mode}, lossOverall, lost)
		for _, kind := range kinds {
			if len(kinds) > 1 {
				add(Metric{Name: TrafficLost, Mode: mode, Kind: kind}, lossByKind, func(f results.Fault) *results.Seconds {
					return map[bool]*results.Seconds{true: lost(f)}[f.Kind == kind]
				})
			}
		}
	}
	add(Metric{Name: Terminate}, times, func(f results.Fault) *results.Seconds { return f.Terminate })
	add(Metric{Name: Drain}, times, func(f results.Fault) *results.Seconds { return f.Drain })
	add(Metric{Name: Settle}, times, func(f results.Fault) *results.Seconds { return f.Settle })
	return trials
}

// significanceLevels is Bonferroni's correction within each family. A sample
// of nothing but zeros cannot raise an alarm, so it takes no share (Tarone).
func significanceLevels(trials []*trial) map[family]float64 {
	tests := map[family]float64{}
	for _, t := range trials {
		if t.sample.largest() > 0 {
			tests[t.family]++
		}
	}
	levels := map[family]float64{}
	for family, chance := range falseAlarms {
		levels[family] = chance / max(1, tests[family])
	}
	return levels
}

// metrics returns what is to be shown of the trial.
func (t *trial) metrics(level float64) []Metric {
	m := t.judge(level)
	switch {
	case t.family == lossOverall:
		return []Metric{m, t.errorRate(m)}
	case t.family == lossByKind && m.Verdict != Regressed && m.Verdict != Improved:
		return nil
	}
	return []Metric{m}
}

func (t *trial) judge(level float64) Metric {
	m, estimate := t.Metric, t.sample.estimate()
	m.Old, m.New, m.Change, m.Verdict = estimate.old, estimate.recent, estimate.recent-estimate.old, Inconclusive
	m.Tolerance = max(tolerances[m.Name].floor, tolerances[m.Name].share*m.Old)
	faults := min(len(t.old.Faults), len(t.recent.Faults))
	if estimate.freedom == 0 {
		m.FaultsNeeded = 3 * faults
		return m
	}
	spread, unseen := estimate.halfWidth(), 0.0
	if t.family != times {
		unseen = usualBurst * unseenShare(faults)
	}
	m.Interval = &Interval{m.Change - max(spread, unseen), m.Change + max(spread, unseen)}
	switch {
	case math.Abs(m.Change) > m.Tolerance && t.significant(estimate, level):
		m.Verdict = map[bool]Verdict{true: Regressed, false: Improved}[m.Change > 0]
	case m.Interval.Low >= -m.Tolerance && m.Interval.High <= m.Tolerance:
		m.Verdict = Same
	default:
		// To conclude, the interval must fit between the change and the tolerance, or show the change itself.
		room := max(m.Tolerance-math.Abs(m.Change), math.Abs(m.Change)/2)
		m.FaultsNeeded = max(faults+1, int(math.Ceil(float64(faults)*spread*spread/(room*room))))
		for unseen > 0 && usualBurst*unseenShare(m.FaultsNeeded) > room {
			m.FaultsNeeded++
		}
	}
	return m
}

// significant permutes losses, which come in bursts and are often zero. Times are near enough to normal for Welch's test.
func (t *trial) significant(e estimate, level float64) bool {
	if t.family == times {
		return e.welchP() <= level
	}
	return t.sample.permutationRejects(level)
}

// unseenShare is the 95% bound on the share of faults that lose requests, if none of so many did.
func unseenShare(faults int) float64 { return 1 - math.Pow(0.05, 1/float64(faults)) }

func (t *trial) errorRate(lost Metric) Metric {
	old, recent := t.old.Modes[lost.Mode], t.recent.Modes[lost.Mode]
	secondsAFault := float64(old.Requests+recent.Requests) / float64(t.recent.Conditions.Rate*(len(t.old.Faults)+len(t.recent.Faults)))
	m := lost
	m.Name, m.Old, m.New, m.Change = ErrorRate, old.ErrorRate, recent.ErrorRate, recent.ErrorRate-old.ErrorRate
	m.Tolerance /= secondsAFault
	if lost.Interval != nil {
		half := (lost.Interval.High - lost.Change) / secondsAFault
		m.Interval = &Interval{m.Change - half, m.Change + half}
	}
	return m
}
