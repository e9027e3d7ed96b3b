package compare

import (
	"fmt"
	"slices"
	"strings"

	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/history"
)

// pair is a cell and its counterpart, with tests whose significance levels are not yet known.
type pair struct {
	cell      CellComparison
	contrasts []contrast
	findings  []frequency
	notes     []string
}

var timings = []history.Timing{history.Random, history.Worst}

var timingWords = map[history.Timing]string{history.Random: "random", history.Worst: "worst-timed"}

// match compares the faults of each timing that both sides have, if the experiment was the same.
func (p *pair) match(old, recent baseline.Entry) {
	// A difference that rules out aimed faults rules out random ones too.
	if len(baseline.DifferencesFor(history.Worst, old.Conditions, recent.Conditions)) > 0 {
		p.cell.NotCompared = unlike(baseline.Differences(old.Conditions, recent.Conditions))
		return
	}
	strictness, machines := likeMachines, baseline.MachineDifferences(old, recent)
	if len(machines) > 0 {
		strictness = unlikeMachines
		strictness.withoutNodeDelay = hasNodeDelays(old) && hasNodeDelays(recent)
	}
	var leftOut []string
	refusal := noCommonTiming(old, recent)
	for _, timing := range timings {
		before, after := old.Timed(timing), recent.Timed(timing)
		differences := baseline.DifferencesFor(timing, old.Conditions, recent.Conditions)
		prefix := timingWords[timing] + " faults were left out"
		switch {
		case len(before.Faults)+len(after.Faults) == 0:
		case len(before.Faults) == 0:
			leftOut = append(leftOut, prefix+" where the old side has none")
		case len(after.Faults) == 0:
			leftOut = append(leftOut, prefix+" where the new side has none")
		case len(differences) > 0:
			refusal = unlike(differences)
			leftOut = append(leftOut, fmt.Sprintf("%s: its %s, because %s", recent.CellID, prefix, refusal))
		default:
			p.add(strictness, timing, before, after)
		}
	}
	if p.cell.NewFaults == 0 {
		p.cell.NotCompared = refusal
		return
	}
	if len(machines) > 0 {
		const note = "the machines differ (%s), so the only times compared are latency and margin, and the margin may differ by %.2f s"
		p.notes = append(p.notes, fmt.Sprintf(note, strings.Join(machines, ", "), strictness.margin.floor))
	}
	if strictness.withoutNodeDelay {
		p.notes = append(p.notes, "margins are compared without the time that the node took to run the hook and send the signal")
	}
	if hasLatency(recent) && !hasLatency(old) {
		p.notes = append(p.notes, "latency was not compared where the old side has none: record the baseline again to add it")
	}
	p.notes = append(p.notes, leftOut...)
	p.trustAimedFaults()
	p.cell.Findings = append(p.cell.Findings, stalls(old, recent)...)
}

func (p *pair) add(strictness standard, timing history.Timing, old, recent baseline.Entry) {
	p.cell.OldFaults += len(old.Faults)
	p.cell.NewFaults += len(recent.Faults)
	p.findings = append(p.findings, frequencies(timing, old, recent)...)
	if timing == history.Random {
		p.contrasts = append(p.contrasts, strictness.randomContrasts(old, recent)...)
		return
	}
	p.contrasts = append(p.contrasts, strictness.aimedContrasts(old, recent)...)
	if before, after := len(strictness.marginsOf(old)) > 0, len(strictness.marginsOf(recent)) > 0; before != after {
		p.notes = append(p.notes, fmt.Sprintf("%s: its margin was observed on only one side", recent.CellID))
	}
}

// trustAimedFaults drops the allowance for unseen loss if a margin was measured and no fault lost a request.
// What loses nothing at the worst timing loses nothing at a random one.
func (p *pair) trustAimedFaults() {
	hasMargin := func(c contrast) bool { return c.family == aimedMargin }
	hasLoss := func(c contrast) bool { return c.metric.Name == TrafficLost && !c.allZero }
	if slices.ContainsFunc(p.contrasts, hasMargin) && !slices.ContainsFunc(p.contrasts, hasLoss) {
		for i := range p.contrasts {
			p.contrasts[i].mayHideLoss = false
		}
	}
}

func unlike(differences []string) string {
	return "the conditions differ: " + strings.Join(differences, ", ")
}

func hasLatency(cell baseline.Entry) bool {
	return slices.ContainsFunc(cell.Faults, func(fault results.Fault) bool { return fault.Latency != nil })
}

func hasMissed(cell baseline.Entry) bool {
	return slices.ContainsFunc(cell.Faults, func(fault results.Fault) bool { return fault.Missed })
}

func noCommonTiming(old, recent baseline.Entry) string {
	const advice = "the old side has only %s faults and the new side has none: " +
		"run with `--timing %s`, or record the baseline again"
	switch {
	case len(old.Timed(history.Random).Faults) > 0:
		return fmt.Sprintf(advice, timingWords[history.Random], history.Random)
	case len(old.Timed(history.Worst).Faults) == 0:
		return "no fault of the old side hit the worst timing: record the baseline again"
	case hasMissed(recent):
		return "no fault of the new side hit the worst timing: run it again, with more faults or on a quieter machine"
	}
	return fmt.Sprintf(advice, timingWords[history.Worst], history.Worst)
}

func (p pair) conclude(levels levels) CellComparison {
	c := p.cell
	c.Findings = slices.Clone(c.Findings)
	for _, contrast := range p.contrasts {
		c.Metrics = append(c.Metrics, contrast.metrics(levels.of(contrast.family, p))...)
	}
	for _, f := range p.findings {
		c.Findings = append(c.Findings, f.judge(levels.of(f.family(), p)))
	}
	c.rankHarmFirst()
	c.Upstream = c.upstreamChange()
	verdicts := map[Verdict]bool{Inconclusive: c.NotCompared != ""}
	for _, metric := range c.Metrics {
		verdicts[metric.Verdict] = true
		c.FaultsNeeded = max(c.FaultsNeeded, metric.FaultsNeeded)
	}
	for _, finding := range c.Findings {
		verdicts[finding.Verdict] = true
	}
	if c.mayBeWorse() { // A gain in one metric must not hide what may be a regression in another.
		verdicts[Improved] = false
	}
	if c.Verdict = firstOf(verdicts, Regressed, Improved, Inconclusive); c.Verdict != Inconclusive {
		c.FaultsNeeded = 0
	}
	return c
}

func (c CellComparison) mayBeWorse() bool {
	return slices.ContainsFunc(c.Metrics, func(m Metric) bool { return m.Leans() == Regressed }) ||
		slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Leans() == Regressed })
}
