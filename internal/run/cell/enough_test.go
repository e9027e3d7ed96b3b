package cell_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kindsoak/internal/finding"
	"kindsoak/results"
	"kindsoak/results/history"
)

// withMargins gives the faults one aimed stop each, with these margins in turn.
func withMargins(judged *results.Cell, margins ...results.Seconds) {
	for i := range judged.PerFault {
		stop := results.Stop{Lag: 1, Margin: margins[i%len(margins)], Worst: true}
		judged.PerFault[i] = results.Fault{Kind: history.Delete, Timing: history.Worst, Stops: []results.Stop{stop}}
	}
}

func TestFaultsStopOnlyWhenMoreCouldNotChangeTheVerdict(t *testing.T) {
	const all = 6
	for name, c := range map[string]struct {
		change func(*results.Cell)
		want   int
	}{
		"wide margins, once a spread is known": {func(*results.Cell) {}, 2},
		"a request that the client retried":    {func(c *results.Cell) { c.Replayed = 1 }, 2},
		"narrow margins":                       {func(c *results.Cell) { withMargins(c, 0.2) }, all},
		"margins that vary":                    {func(c *results.Cell) { withMargins(c, 1, 1.5) }, all},
		"a margin that was not observed":       {func(c *results.Cell) { c.PerFault[0].Stops[0].Bound = true }, all},
		"no margins":                           {func(c *results.Cell) { clear(c.PerFault) }, all},
		"narrow against a published lag":       {func(c *results.Cell) { c.Margin = &results.Margin{Published: new(results.Seconds)} }, all},
		"a loss that is allowed":               {func(c *results.Cell) { c.Failed = 1 }, all},
		"a warning":                            {func(c *results.Cell) { c.Findings = []results.Finding{{Level: finding.Warning}} }, all},
		"a failure with its cause":             {func(c *results.Cell) { c.Verdict, c.Failed = results.Fail, 1 }, 1},
		"a failure with no cause":              {func(c *results.Cell) { c.Verdict, c.Failed, c.Unattributed = results.Fail, 1, 1 }, all},
	} {
		config := twoDeletes()
		config.Faults.Count, config.Faults.StopEarly = all, true
		got := measure(t, &fake{judge: func(judged *results.Cell) { withMargins(judged, 1); c.change(judged) }}, config, nil)
		if len(got.starts) != c.want || got.problems != "" {
			t.Errorf("%s: %d faults, want %d; %s", name, len(got.starts), c.want, got.problems)
		}
		if want := fmt.Sprintf("fault %d/%[1]d,", c.want); !strings.Contains(got.status, want) {
			t.Errorf("%s: the status %q promises more faults", name, got.status)
		}
	}
}

func TestEachKindRunsOnceAfterAFailure(t *testing.T) {
	config := twoDeletes()
	config.Faults.Count, config.Faults.StopEarly, config.Faults.Mix[history.Redeploy] = 6, true, 1
	got := measure(t, &fake{hasUpgrade: true, judge: func(judged *results.Cell) { judged.Verdict = results.Fail }}, config, nil)
	if len(got.starts) != 2 || got.starts[0].Fault == got.starts[1].Fault {
		t.Errorf("got %+v", got)
	}
}

func TestAnEarlyPassWaitsUntilAPodHasAged(t *testing.T) {
	for longest, want := range map[results.Seconds]time.Duration{10: 15 * time.Second, 25: 0} {
		config := twoDeletes()
		config.Faults.Count, config.Faults.StopEarly = 6, true
		got := measure(t, &fake{judge: func(judged *results.Cell) {
			withMargins(judged, 1)
			judged.Ages.Longest, judged.Ages.Current = longest, 5
		}}, config, nil)
		if waited := (got.end.At - got.settled).Duration(); waited < want || waited > want+3*time.Second {
			t.Errorf("with a pod that ran for %g s, the load went on for %s", longest, waited)
		}
	}
}
