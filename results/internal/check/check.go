// Package check judges one cell. Each check is a file of its own, and a line in the list below.
package check

import (
	"fmt"
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/measure"
)

// checks are made anew for each history, so a check can keep what it gathers in local variables.
var checks = []func() check{
	completeHistory,
	controlWindow,
	journeyWorks,
	generatorKeptUp,
	machineHealth,
	podEvents,
	tracing,
	otherWorkloads,
	releaseHooks,
	releasePhases,
	loss,
	writes,
	workerVerified,
	findings,
	publishedLag,
	streams,
	readiness,
	worstTiming,
	realPath,
	pages,
	idleConnections,
	latency,
}

// check asks one question of a history.
type check struct {
	// subject completes "not tested: ", for a history that lacks what the check needs.
	subject string
	needs   []history.Evidence
	// optional is set if a cell can still pass then.
	optional bool
	// applies is nil for a check of every cell.
	applies func(history.Header) bool

	// event and request are given each record, and may be nil. They must not keep them all: a soak has millions.
	event   func(history.Event)
	request func(history.Request)
	// find returns findings that are not about one pod. It may be nil. The user can accept them like any other.
	find func(*measure.Measurement) []measure.Finding
	// judge is for a finished history. soFar is for one that is still being written, and may be nil.
	judge, soFar func(*measure.Measurement, result)
}

// Judge measures the history at path, and runs every check on it. For a truncated history it returns what can be read,
// together with history.ErrTruncated.
func Judge(path string) (measure.Cell, error) { return run(path, false) }

// JudgeSoFar is Judge for a history that is still being written. It uses one core, and leaves the rest to the run.
func JudgeSoFar(path string) (measure.Cell, error) { return run(path, true) }

func run(path string, running bool) (measure.Cell, error) {
	var all []check
	for _, newCheck := range checks {
		all = append(all, newCheck())
	}
	m, err := measure.Read(path, visitorFor(all, running))
	if err != nil {
		return measure.Cell{}, err
	}
	if m.End != nil && m.End.Skipped != "" {
		m.Cell.Verdict, m.Cell.Reasons = measure.Skipped, []string{m.End.Skipped}
		return m.Cell, nil
	}
	r := result{}
	all = supported(all, m.Header, r)
	for _, c := range all {
		if c.find != nil {
			m.Cell.Findings = append(m.Cell.Findings, c.find(m)...)
		}
	}
	applyTerms(m)
	if !running {
		setAsideUnrepeated(m)
	}
	for _, c := range all {
		if !running {
			c.judge(m, r)
		} else if c.soFar != nil {
			c.soFar(m, r)
		}
	}
	r.decide(&m.Cell)
	if running {
		return m.Cell, nil
	}
	warnOfStaleAnnotations(m)
	return m.Cell, m.Truncated
}

func visitorFor(all []check, oneCore bool) history.Visitor {
	var events []func(history.Event)
	var requests []func(history.Request)
	for _, c := range all {
		if c.event != nil {
			events = append(events, c.event)
		}
		if c.request != nil {
			requests = append(requests, c.request)
		}
	}
	return history.Visitor{OneCore: oneCore, Event: callEach(events), Request: callEach(requests)}
}

func callEach[T history.Event | history.Request](visitors []func(T)) func(T) {
	return func(record T) {
		for _, visit := range visitors {
			visit(record)
		}
	}
}

// supported returns the checks whose evidence the history holds, and reports the others as not tested.
func supported(all []check, header history.Header, r result) []check {
	lacks := func(e history.Evidence) bool { return !slices.Contains(header.Evidence, e) }
	var kept []check
	for _, c := range all {
		switch missing := slices.IndexFunc(c.needs, lacks); {
		case c.applies != nil && !c.applies(header):
		case missing >= 0 && header.Conditions.Unloaded(): // workerVerified states that limit once.
		case missing < 0:
			kept = append(kept, c)
		default:
			text := fmt.Sprintf("%s: the run did not record what that needs (%s)", c.subject, c.needs[missing])
			r.add(notTested, text)
			r.addIf(!c.optional, inconclusive, "inconclusive: could not check "+text)
		}
	}
	return kept
}
