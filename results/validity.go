package results

import (
	"fmt"
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// The limits of a sound measurement. docs/measurements.md gives what sound ones show.
const (
	maxLagP99 = 100 * history.Millisecond
	// maxLag is a pause in which a whole burst of failures could hide.
	maxLag           = 500 * history.Millisecond
	saturatedPercent = 98
	maxSaturated     = 10 * history.Second
)

func (r *record) measureHealth() Health {
	health := Health{LagP99: secondsOf(r.lag.Quantile(0.99)), LagMax: secondsOf(r.lag.Max)}
	if len(r.health) == 0 {
		return health
	}
	var sum int
	spare := r.health[0].At - history.Second // Each sample covers the second before it.
	for _, sample := range r.health {
		if sum += sample.BusyPercent; sample.BusyPercent < saturatedPercent {
			spare = sample.At
		}
		health.Saturated = max(health.Saturated, secondsOf(sample.At-spare))
		if sample.At-spare >= maxSaturated {
			r.disturb(spare, sample.At)
		}
	}
	health.BusyPercent = sum / len(r.health)
	return health
}

// whyInvalid returns the ways in which the measurement was broken.
func (r *record) whyInvalid(cell Cell, control Counts) []string {
	reasons := slices.Clone(r.problems)
	unless := func(sound bool, reason string) {
		if !sound {
			reasons = append(reasons, reason)
		}
	}
	unless(r.end != nil, "the history is incomplete: its run was killed, or is still going")
	if len(reasons) > 0 {
		return reasons // What follows would only restate these.
	}
	unless(len(cell.PerFault) > 0, "no fault was injected")
	unless(control.Requests > 0, "there was no load before the first fault")
	unless(control.Failed == 0, fmt.Sprintf("%d of %d requests failed in the control window, before any fault", control.Failed, control.Requests))
	for _, mode := range r.header.Streams {
		sent, due := cell.Modes[mode].Requests, r.end.Planned[mode]
		unless(due > 0 && sent >= due-allowedShortfall(cell.Conditions.Rate), fmt.Sprintf("the generator sent %d of %d requests on %s connections", sent, due, mode))
	}
	p99 := r.lag.Quantile(0.99)
	calm := len(r.disturbances) == 0 || r.setAside(cell)
	unless(p99 <= maxLagP99 && (calm || r.lag.Max <= maxLag),
		fmt.Sprintf("the generator lagged: 1%% of requests were %s late or more, the worst %s (the limits are %s and %s)", p99, r.lag.Max, maxLagP99, maxLag))
	unless((calm || cell.Health.Saturated < secondsOf(maxSaturated)) && cell.Health.BusyPercent < saturatedPercent,
		fmt.Sprintf("the machine was starved: its CPUs were %d%% busy, and saturated for %.0f s on end", cell.Health.BusyPercent, cell.Health.Saturated))
	return append(reasons, r.blindSpots()...)
}

// blindSpots finds a source of evidence that said nothing where it must have had something to say.
func (r *record) blindSpots() []string {
	var probed, exited, stopped bool
	for _, pod := range r.life.Pods {
		for _, process := range pod.Processes {
			probed = probed || process.ReadinessPeriod > 0 && pod.Ready != lifecycle.Never
			exited = exited || pod.Stopped(process) && process.Exited != lifecycle.Never
			stopped = stopped || process.StopBegan() != lifecycle.Never
		}
	}
	var reasons []string
	if r.traced < r.served*99/100 {
		reasons = append(reasons, fmt.Sprintf("only %d of %d good requests could be traced to a pod", r.traced, r.served))
	}
	if probed && !r.heard[history.FromKubelet] {
		reasons = append(reasons, "the kubelet's log told of no probe")
	}
	if exited && !stopped {
		reasons = append(reasons, "the runtime's log told of no signal")
	}
	return reasons
}

// allowedShortfall is what was due, but still within the allowed lag, at the moment the generator was stopped.
func allowedShortfall(rate int) int64 { return 1 + int64(rate)*int64(maxLagP99)/int64(history.Second) }
