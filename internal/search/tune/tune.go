// Package tune searches for the shortest preStop delay with which an application loses nothing, and proves it.
package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/internal/app/hook"
	"kindsoak/internal/app/manifest"
	"kindsoak/results"
	"kindsoak/results/history"
)

const (
	maxTrials = 7
	maxDelay  = 10 * time.Minute
	// leastMargin covers what a few faults do not show.
	leastMargin = time.Second
)

// Search is the question.
type Search struct {
	App *manifest.App
	// Native is set if the version has the sleep action.
	Native bool
	// RouteLag is the longest that the route is set up to lag.
	RouteLag time.Duration
	Seed     uint64
	// Measure runs one cell, and keeps its history under the name.
	Measure func(name string, app *manifest.App, seed uint64) (results.Cell, error)
}

// Outcome is how a search ended.
type Outcome string

// The outcomes.
const (
	Proven Outcome = "proven"
	// Disproven means that the proof lost requests, or had an error-level finding.
	Disproven Outcome = "disproven"
	// NoDelayHelps means that the cause is another.
	NoDelayHelps Outcome = "no-delay-helps"
	// Untold means that a measurement was broken, or that the search did not end.
	Untold Outcome = "untold"
)

// Trial is one run with one delay.
type Trial struct {
	// Name is that of its folder.
	Name  string          `json:"name"`
	Delay results.Seconds `json:"delaySeconds"`
	Seed  uint64          `json:"seed"`
	Cell  results.Cell    `json:"cell"`
}

// Result is the answer.
type Result struct {
	FormatVersion int     `json:"formatVersion"`
	Outcome       Outcome `json:"outcome"`
	// Reason explains any outcome but Proven.
	Reason string `json:"reason,omitempty"`
	// Obstacles are the findings that no delay removes.
	Obstacles []history.FindingID `json:"obstacles,omitempty"`
	Trials    []Trial             `json:"trials"`
	// Advice is set once a delay has been found.
	Advice *Advice `json:"advice,omitempty"`
}

// Advice is a delay, and the evidence for it.
type Advice struct {
	// RoutingLag is the longest that was measured, and ConfiguredLag what the route's settings allow.
	RoutingLag    results.Seconds `json:"routingLagSeconds"`
	ConfiguredLag results.Seconds `json:"configuredLagSeconds"`
	// Delay is the Shortest that lost nothing, and the Margin.
	Shortest results.Seconds `json:"shortestSeconds"`
	Margin   results.Seconds `json:"marginSeconds"`
	Delay    results.Seconds `json:"delaySeconds"`
	// HookKept is set if the delay comes before a hook's own work, which may itself take time and is still needed.
	HookKept bool `json:"hookKept"`
	// CleanFaults lost nothing with a delay from Shortest to Delay. At 95% confidence, at most LossyShare of faults lose requests.
	CleanFaults int     `json:"cleanFaults"`
	LossyShare  float64 `json:"lossyShareBound"`
	Patch       string  `json:"patch"`
	Proof       Trial   `json:"proof"`
}

// Verdict returns what the command ends with.
func (r Result) Verdict() results.Verdict {
	return map[Outcome]results.Verdict{Proven: results.Pass, Disproven: results.Fail, NoDelayHelps: results.Fail, Untold: results.Invalid}[r.Outcome]
}

// Check returns an error if the workload's hooks cannot take a delay.
func (s Search) Check() error {
	_, err := patchFor(s.App.Workload, time.Second, s.Native)
	return err
}

// Run returns an error only if a trial could not be made at all.
func (s Search) Run() (Result, error) {
	r := Result{FormatVersion: results.ReportFormat, Trials: []Trial{}}
	// Every delay up to tooShort loses requests. enough is -1 until one is found that does not.
	tooShort, enough := -time.Second, time.Duration(-1)
	for delay := time.Duration(0); enough != tooShort+time.Second; {
		if len(r.Trials) == maxTrials || delay > maxDelay {
			r.Outcome, r.Reason = Untold, fmt.Sprintf("%d trials did not settle on a delay", len(r.Trials))
			return r, nil
		}
		trial, _, err := s.try("delay", delay, s.Seed)
		if err != nil {
			return r, err
		}
		if r.Trials = append(r.Trials, trial); r.ends(s, delay) {
			return r, nil
		}
		if trial.Cell.Failed == 0 {
			enough = delay
		} else {
			// A delay that falls short by so much shows that all between fall short too.
			tooShort = delay + max(0, wholeSeconds(trial.Cell.Routing.Shortfall)-time.Second)
		}
		switch {
		case enough >= 0:
			tooShort = min(tooShort, enough-time.Second)
			delay = (tooShort + enough + time.Second).Truncate(2*time.Second) / 2
		case trial.Cell.Routing.Shortfall > 0:
			delay = tooShort + time.Second
		default:
			delay += max(time.Second, wholeSeconds(longestWait(trial.Cell)))
		}
	}
	return r, r.prove(s, enough)
}

func (s Search) try(purpose string, delay time.Duration, seed uint64) (Trial, Patch, error) {
	trial := Trial{Name: fmt.Sprintf("%s-%.0fs", purpose, delay.Seconds()), Delay: results.Seconds(delay.Seconds()), Seed: seed}
	patch, err := patchFor(s.App.Workload, delay, s.Native)
	if err != nil {
		return trial, nil, err
	}
	patched, err := s.App.Patched(patch)
	if err == nil {
		trial.Cell, err = s.Measure(trial.Name, patched, seed)
	}
	return trial, patch, err
}

func (r *Result) prove(s Search, shortest time.Duration) error {
	advice := &Advice{ConfiguredLag: results.Seconds(s.RouteLag.Seconds()), Shortest: results.Seconds(shortest.Seconds())}
	for _, trial := range r.Trials {
		advice.RoutingLag = max(advice.RoutingLag, trial.Cell.Routing.Lag)
		if trial.Delay == advice.Shortest {
			advice.CleanFaults += len(trial.Cell.PerFault)
		}
	}
	advice.HookKept = slices.ContainsFunc(s.App.Workload.Template.Spec.Containers, func(c corev1.Container) bool {
		_, more := hook.Sleep(hook.PreStop(c))
		return more
	})
	// A few faults can all miss the worst moment, which the route's settings tell. Only pods that outlast it by themselves need no delay.
	hasty := slices.ContainsFunc(r.Trials[0].Cell.PerFault, func(f results.Fault) bool { return f.Terminate != nil && *f.Terminate < advice.ConfiguredLag })
	var delay time.Duration
	if shortest > 0 || hasty {
		delay = max(shortest, wholeSeconds(advice.ConfiguredLag)) + leastMargin
	}
	proof, patch, err := s.try("proof", delay, s.Seed+1)
	if err != nil {
		return err
	}
	advice.Delay, advice.Margin, advice.Patch, advice.Proof = proof.Delay, proof.Delay-advice.Shortest, patch.YAML(), proof
	switch r.Advice = advice; proof.Cell.Verdict {
	case results.Pass:
		r.Outcome = Proven
		advice.CleanFaults += len(proof.Cell.PerFault)
	case results.Fail:
		r.Outcome = Disproven
	default:
		r.Outcome = Untold
	}
	r.Reason, advice.LossyShare = strings.Join(proof.Cell.Reasons, "; "), 1-math.Pow(0.05, 1/float64(max(1, advice.CleanFaults)))
	return nil
}

// ends reports whether the last trial shows that searching on is of no use.
func (r *Result) ends(s Search, delay time.Duration) bool {
	cell := r.Trials[len(r.Trials)-1].Cell
	if cell.Verdict == results.Invalid || cell.Verdict == results.Skipped {
		r.Outcome, r.Reason = Untold, fmt.Sprintf("the trial with %s was %s", delay, cell.Verdict)
		return true
	}
	for _, finding := range cell.Findings {
		if finding.Level == results.Error && r.isObstacle(finding.ID, delay > s.RouteLag && cell.Routing.Shortfall == 0) {
			r.Obstacles = append(r.Obstacles, finding.ID)
		}
	}
	switch {
	case delay > 0 && slices.Contains(r.Obstacles, "prestop-failed") && !has(r.Trials[0].Cell, "prestop-failed"):
		r.Outcome, r.Reason = Untold, "the image cannot run the hook: it needs `sleep`, and `sh` too if the hook does more; or, for a sleep alone, Kubernetes 1.30"
	case len(r.Obstacles) > 0:
		r.Outcome, r.Reason = NoDelayHelps, fmt.Sprintf("no preStop delay removes %s", r.Obstacles)
	case cell.Failed > 0 && cell.Unattributed == cell.Failed:
		r.Outcome, r.Reason = NoDelayHelps, "the requests that fail have no cause in how pods stop"
	}
	return r.Outcome != ""
}

// isObstacle tells a finding that a longer delay cannot remove. Some are known for that only once the route has caught up.
func (r *Result) isObstacle(id history.FindingID, caughtUp bool) bool {
	switch id {
	case "stopped-while-routed", "sidecar-exited-first":
		return false
	case "keep-alive-cut":
		return caughtUp
	case "in-flight-cut", "no-ready-endpoints":
		// Waiting lets requests end, and a replacement start. They get one try at it.
		earlier := r.Trials[max(0, len(r.Trials)-2)].Cell
		return caughtUp && has(earlier, id) && earlier.Routing.Shortfall == 0 && !slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.Cell.Failed == 0 })
	}
	return true
}

func has(cell results.Cell, id history.FindingID) bool {
	return slices.ContainsFunc(cell.Findings, func(f results.Finding) bool { return f.ID == id && f.Level == results.Error })
}

// longestWait is how much longer a pod would have had to stay, where routing is not what it fell short of.
func longestWait(cell results.Cell) results.Seconds {
	traffic := cell.Modes[history.NewConnections]
	return max(traffic.LongestOutage, traffic.LatencyP99)
}

func wholeSeconds(s results.Seconds) time.Duration {
	return time.Duration(math.Ceil(float64(s))) * time.Second
}
