package tune

import (
	"fmt"
	"slices"
	"time"

	"kindsoak/results"
	"kindsoak/results/history"
)

// ends reports whether the last trial shows that searching on is of no use.
func (r *Result) ends(s Search, delay time.Duration) bool {
	cell := r.Trials[len(r.Trials)-1].Cell
	if cell.Verdict == results.Invalid || cell.Verdict == results.Skipped {
		r.Outcome, r.Reason = Untold, fmt.Sprintf("the trial with %s was %s", delay, cell.Verdict)
		return true
	}
	caughtUp := delay > s.RouteLag && cell.Routing.Shortfall == 0
	for _, finding := range cell.Findings {
		if finding.Level == results.Error && r.isObstacle(finding.ID, caughtUp) {
			r.Obstacles = append(r.Obstacles, finding.ID)
		}
	}
	switch {
	case delay > 0 && slices.Contains(r.Obstacles, "prestop-failed") && !has(r.Trials[0].Cell, "prestop-failed"):
		r.Outcome = Untold
		r.Reason = "the image cannot run the hook: it needs `sleep`, and `sh` too if the hook does more; " +
			"or, for a sleep alone, Kubernetes 1.30"
	case len(r.Obstacles) > 0:
		r.Outcome, r.Reason = NoDelayHelps, fmt.Sprintf("no preStop delay removes %s", r.Obstacles)
	case cell.Failed > 0 && cell.Unattributed == cell.Failed:
		r.Outcome, r.Reason = NoDelayHelps, "the requests that fail have no cause in how pods stop"
	}
	return r.Outcome != ""
}

// isObstacle tells a finding that a longer delay cannot remove.
// Some are known for that only once the route has caught up.
func (r *Result) isObstacle(id history.FindingID, caughtUp bool) bool {
	switch id {
	case "stopped-while-routed", "sidecar-exited-first":
		return false
	case "keep-alive-cut", "errors-while-stopping":
		return caughtUp
	case "in-flight-cut", "no-ready-endpoints":
		// Waiting lets requests end, and a replacement start. They get one try at it.
		earlier := r.Trials[max(0, len(r.Trials)-2)].Cell
		someClean := slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.Cell.Failed == 0 })
		return caughtUp && has(earlier, id) && earlier.Routing.Shortfall == 0 && !someClean
	}
	return true
}

func has(cell results.Cell, id history.FindingID) bool {
	return slices.ContainsFunc(cell.Findings, func(f results.Finding) bool {
		return f.ID == id && f.Level == results.Error
	})
}
