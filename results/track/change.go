package track

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"kindsoak/results/compare"
	"kindsoak/results/history"
)

// Recovered is the kind of Change in which a cell that had regressed is the same as its norm again.
const Recovered Status = "recovered"

// Change is a turn in a Series.
type Change struct {
	Suite string `json:"suite"`
	history.CellID
	// Difference is how the Flagged run compared. Its verdict is Regressed, Improved or Recovered.
	Difference
	// The change's first run is estimated to be one of those from Began to BeganBy. Flagged is the first that proved it.
	Began   *Point `json:"began"`
	BeganBy *Point `json:"beganBy"`
	Flagged *Point `json:"flagged"`
	// Open is set if the cell has neither gone back nor been given a new norm since.
	Open bool `json:"open"`
}

// changes returns the turns in the order of time. Runs that go on showing one change do not repeat it.
func (s *Series) changes() []Change {
	var changes []Change
	state, stateNorm := compare.Same, (*Point)(nil)
	var findings []history.FindingID
	// steady is the first run since the last turn.
	steady := 0
	closeAll := func() {
		for i := len(changes) - 1; i >= 0 && changes[i].Open; i-- {
			changes[i].Open = false
		}
	}
	for i, p := range s.Points {
		if !p.isConclusive() {
			continue
		}
		if p.norm != stateNorm {
			closeAll()
			state, stateNorm, findings, steady = compare.Same, p.norm, nil, max(0, slices.Index(s.Points, p.norm))
		}
		change := Change{Suite: s.Suite, CellID: s.CellID, Difference: *p.difference, Began: p, BeganBy: p, Flagged: p, Open: p.Status.IsChange()}
		known := len(findings)
		for _, f := range p.difference.Findings {
			if f.Verdict == compare.Regressed && !slices.Contains(findings, f.ID) {
				findings = append(findings, f.ID)
			}
		}
		switch {
		case p.Status == state && len(findings) > known:
			changes = append(changes, change)
		case p.Status == state:
		case p.Status == compare.Same && s.resumes(i, state):
			continue // Near the tolerance, one run may miss a change that goes on.
		case p.Status.IsChange():
			closeAll()
			change.Began, change.BeganBy = s.beginning(steady, i)
			changes = append(changes, change)
		default:
			if closeAll(); state == compare.Regressed {
				change.Verdict = Recovered
				changes = append(changes, change)
			}
			steady, findings = i, nil
		}
		state = p.Status
	}
	if len(s.norm) > 0 && s.norm[0] != stateNorm || s.Superseded {
		closeAll()
	}
	return changes
}

func (p *Point) isConclusive() bool { return p.Status == compare.Same || p.Status.IsChange() }

// resumes reports whether the next conclusive run after index i has a status, against the same norm.
func (s *Series) resumes(i int, status Status) bool {
	later := s.Points[i+1:]
	next := slices.IndexFunc(later, (*Point).isConclusive)
	return next >= 0 && later[next].Status == status && later[next].norm == s.Points[i].norm
}

const (
	// runsBefore bounds the search for a change's first run. runsAfter lets later runs confirm its slope.
	runsBefore = 120
	runsAfter  = 3
)

// beginning returns the runs between which the change began that the run at index flagged proved.
func (s *Series) beginning(steady, flagged int) (began, beganBy *Point) {
	p := s.Points[flagged]
	// The margin may move before any request fails, so the earliest of the metrics counts.
	began, beganBy = p, p
	for _, metric := range metrics {
		moved := func(m compare.Metric) bool {
			return m.Verdict == p.Status && (m.Name == metric.Name || m.Name == compare.TrafficLost && metric.Name == compare.ErrorRate)
		}
		if !slices.ContainsFunc(p.difference.Metrics, moved) {
			continue
		}
		var points []*Point
		var values []float64
		for i := max(steady, flagged-runsBefore); i < len(s.Points) && i <= flagged+runsAfter; i++ {
			if i > flagged && s.Points[i].Status != p.Status {
				break
			}
			if value, has := s.Points[i].Values[metric.Name]; has {
				points, values = append(points, s.Points[i]), append(values, value)
			}
		}
		if latest := slices.Index(points, p); latest > 0 {
			if from, to := changePoints(values, latest); points[from].Started.Before(began.Started) {
				began, beganBy = points[from], points[to]
			}
		}
	}
	return began, beganBy
}

// changePoints returns the first and the last index, from 1 to latest, at which the values may have left a constant
// level, in one step or along a slope. They span the fits that an F test at 90% cannot tell from the best.
func changePoints(values []float64, latest int) (from, to int) {
	residuals := make([]float64, latest+1)
	residuals[0] = math.Inf(1)
	for first := 1; first <= latest; first++ {
		step := func(i int) float64 { return float64(min(1, max(0, i-first+1))) }
		slope := func(i int) float64 { return float64(max(0, i-first+1)) }
		residuals[first] = max(0, min(unexplained(values, step), unexplained(values, slope)))
	}
	allowed := slices.Min(residuals)
	const fitted = 3 // The level, the size of the change and its first run.
	if freedom := float64(len(values) - fitted); freedom > 0 {
		allowed *= 1 + distuv.F{D1: 1, D2: freedom}.Quantile(0.9)/freedom
	}
	from = slices.IndexFunc(residuals, func(residual float64) bool { return residual <= allowed })
	for to = latest; residuals[to] > allowed; {
		to--
	}
	return from, to
}

// unexplained returns the sum of squares that is left by the least-squares fit of a + b × shape(i).
func unexplained(values []float64, shape func(i int) float64) float64 {
	var sumX, sumY, xx, xy, yy float64
	for i, y := range values {
		x := shape(i)
		sumX, sumY, xx, xy, yy = sumX+x, sumY+y, xx+x*x, xy+x*y, yy+y*y
	}
	n := float64(len(values))
	xx, xy, yy = xx-sumX*sumX/n, xy-sumX*sumY/n, yy-sumY*sumY/n
	return yy - xy*xy/xx
}
