package compare

import (
	"slices"

	"kindsoak/results"
	"kindsoak/results/history"
)

// MetricName names what is compared.
type MetricName string

// The metrics. All but ErrorRate are in seconds: per fault, or per stopped pod for Margin and aimed loss.
const (
	TrafficLost MetricName = "traffic-lost"
	// ErrorRate is TrafficLost on another scale, and shares its verdict.
	ErrorRate MetricName = "error-rate"
	Terminate MetricName = "terminate"
	Drain     MetricName = "drain"
	Settle    MetricName = "settle"
	// InRoute is for how long a pod whose process or node had been killed still got requests.
	InRoute MetricName = "in-route"
	// Latency is the 99th percentile of a fault's good requests.
	Latency MetricName = "latency"
	// Margin is for how long a pod could still serve after the route stopped sending to it. It regresses by shrinking.
	Margin MetricName = "margin"
)

// Metric is one figure on both sides.
type Metric struct {
	Name MetricName   `json:"name"`
	Mode history.Mode `json:"mode,omitempty"`
	// Timing is the timing of the faults that it covers.
	Timing history.Timing `json:"timing"`
	// Kind is set if the metric covers only one kind of fault. Such a metric is listed only if it changed.
	Kind   history.FaultKind `json:"kind,omitempty"`
	Old    float64           `json:"old"`
	New    float64           `json:"new"`
	Change float64           `json:"change"`
	// Interval is nil if there are too few faults for one.
	Interval  *Interval `json:"interval,omitempty"`
	Tolerance float64   `json:"tolerance"`
	Verdict   Verdict   `json:"verdict"`
	// Reason explains a verdict that does not follow from the figures above.
	Reason       string `json:"reason,omitempty"`
	FaultsNeeded int    `json:"faultsNeeded,omitempty"`
}

// Interval holds the change with 90% confidence, so that each end is a bound with 95%.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Worsening is the change, with its sign reversed where more is better.
func (m Metric) Worsening() float64 {
	if m.Name == Margin {
		return -m.Change
	}
	return m.Change
}

// tolerance is the larger of a floor, in seconds, and a share of the old figure.
type tolerance struct{ floor, share float64 }

func (t tolerance) of(old float64) float64 { return max(t.floor, t.share*old) }

// standard is how strictly two entries are compared, which depends on whether their machines are alike.
type standard struct {
	loss, margin tolerance
	times        []timeMetric
	// withoutNodeDelay compares margins without the part that depends on the machine's speed.
	withoutNodeDelay bool
}

// Each tolerance across machines adds the largest difference that docs/measurements.md shows between machines.
// That of latency is assumed instead: it allows for a machine a third as fast.
var (
	likeMachines = standard{
		loss: tolerance{floor: 0.1, share: 0.5}, margin: tolerance{floor: 0.15},
		times: slices.Concat(timeMetrics, latencyWithin(tolerance{floor: 0.25, share: 0.5})),
	}
	unlikeMachines = standard{
		loss: tolerance{floor: 0.1, share: 0.65}, margin: tolerance{floor: 0.25},
		times: latencyWithin(tolerance{floor: 0.5, share: 2}),
	}
)

// figure reads a value from a fault. It returns nil for a fault that it does not apply to.
type figure func(results.Fault) *results.Seconds

// timeMetric is a duration that each fault has, and that depends on the machine's speed.
type timeMetric struct {
	name      MetricName
	of        figure
	tolerance tolerance
	// aimedRunSD is the least standard deviation between runs that is assumed for aimed faults. It is 0 for a time
	// that includes the wait for the worst timing, which is compared only in random faults.
	aimedRunSD float64
	// harm is set if clients feel it.
	harm bool
}

var timeMetrics = []timeMetric{
	{name: Terminate, of: terminateTime, tolerance: tolerance{floor: 1, share: 0.25}, aimedRunSD: 0.1},
	// These two end on the kubelet's and the probes' one-second ticks.
	{name: Drain, of: drainTime, tolerance: tolerance{floor: 2, share: 0.25}},
	{name: Settle, of: settleTime, tolerance: tolerance{floor: 2, share: 0.25}},
	// The control plane checks for lost nodes every five seconds, at an offset that is fixed for each cluster.
	{name: InRoute, of: inRouteTime, tolerance: tolerance{floor: 1, share: 0.125}, aimedRunSD: 1.5, harm: true},
}

// latencyWithin does not count latency as harm. A request that used to fail and is now slow is no regression, and
// quicker answers do not make up for a smaller margin.
func latencyWithin(t tolerance) []timeMetric {
	return []timeMetric{{name: Latency, of: latencyOf, tolerance: t, aimedRunSD: 0.03}}
}

func latencyOf(f results.Fault) *results.Seconds     { return f.Latency }
func terminateTime(f results.Fault) *results.Seconds { return f.Terminate }
func drainTime(f results.Fault) *results.Seconds     { return f.Drain }
func settleTime(f results.Fault) *results.Seconds    { return f.Settle }
func inRouteTime(f results.Fault) *results.Seconds   { return f.InRoute }
