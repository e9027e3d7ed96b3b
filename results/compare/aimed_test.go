package compare_test

import (
	"slices"
	"strings"
	"testing"

	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/compare"
	"kindsoak/results/history"
)

// aimed returns a delete for each margin, the list repeated so many times.
func aimed(times int, margins ...results.Seconds) baseline.Set {
	var faults []results.Fault
	for _, margin := range slices.Repeat(margins, times) {
		stops := []results.Stop{{Margin: margin, Worst: true}}
		faults = append(faults, results.Fault{Kind: history.Delete, Pods: 1, Timing: history.Worst, Stops: stops})
	}
	return baseline.Set{Cells: []baseline.Entry{cellOf("app", faults)}}
}

func steady(times int) baseline.Set { return aimed(times, 0.97, 1, 1.03) }

func each(set baseline.Set, change func(*results.Fault)) baseline.Set {
	for i := range set.Cells[0].Faults {
		change(&set.Cells[0].Faults[i])
	}
	return set
}

func lose(failed int64) func(*results.Fault) {
	return func(f *results.Fault) { f.Failed = map[history.Mode]int64{history.NewConnections: failed} }
}

func miss(f *results.Fault)  { f.Missed = true }
func bound(f *results.Fault) { f.Stops[0].Bound = true }

func lossy(set baseline.Set) baseline.Set {
	return with(each(set, lose(25)), "stopped-while-routed", len(set.Cells[0].Faults))
}

func both(times int) baseline.Set {
	faults := slices.Concat(losing(20, 0).Cells[0].Faults, steady(times).Cells[0].Faults)
	return baseline.Set{Cells: []baseline.Entry{cellOf("app", faults)}}
}

func sharing(cells int, set baseline.Set) baseline.Set {
	set.Cells[0].Conditions.CellsSharing = cells
	return set
}

func TestAMarginThatMayHaveGrownIsNoDoubtUnlessItMayHaveShrunk(t *testing.T) {
	lower, higher := aimed(1, 0.6, 0.8, 1), aimed(1, 0.9, 1.05, 1.2)
	if got := compare.Sets(lower, higher); got.Verdict != compare.Same || got.Cells[0].Metrics[0].Verdict != compare.NotCounted {
		t.Errorf("larger: got %+v", got)
	}
	if got := compare.Sets(higher, lower); got.Verdict != compare.Inconclusive {
		t.Errorf("smaller: got %+v", got)
	}
	if got := compare.Sets(aimed(1, 0, 0.8, 1.6), aimed(1, 0.2, 1.05, 1.9)); got.Verdict != compare.Inconclusive {
		t.Errorf("larger, but widely scattered: got %+v", got)
	}
}

func TestAimedVerdictsAndWhenTheyAreSettled(t *testing.T) {
	burst := steady(1)
	lose(40)(&burst.Cells[0].Faults[0])
	slowDrain := func(f *results.Fault) { f.Drain = new(results.Seconds(30)) }
	quickDrain := func(f *results.Fault) { f.Drain = new(results.Seconds(3)) }
	for name, c := range map[string]struct {
		old, recent baseline.Set
		want        compare.Verdict
	}{
		"one round":               {steady(4), steady(1), compare.Same},
		"the margin shrinks":      {steady(4), aimed(1, 0.72, 0.75, 0.78), compare.Regressed},
		"the margin grows":        {steady(4), aimed(1, 1.47, 1.5, 1.53), compare.Improved},
		"a high outlier":          {steady(4), aimed(1, 0.72, 0.75, 0.78, 0.75, 1.5), compare.Regressed},
		"a low outlier":           {steady(4), aimed(1, 0.97, 1, 1.03, 1, 0.1), compare.Inconclusive},
		"only bounds":             {each(steady(4), bound), each(steady(1), bound), compare.Inconclusive},
		"all missed":              {steady(4), each(steady(1), miss), compare.Inconclusive},
		"loss doubles":            {each(steady(4), lose(25)), each(steady(1), lose(50)), compare.Regressed},
		"one burst":               {steady(40), burst, compare.Inconclusive},
		"drains wait longer":      {each(steady(4), quickDrain), each(steady(1), slowDrain), compare.Same},
		"other neighbours":        {sharing(7, steady(4)), sharing(1, steady(1)), compare.Same},
		"a first finding":         {steady(1), overrun(steady(1), 2), compare.Regressed},
		"a chance finding":        {lossy(steady(1)), overrun(lossy(steady(1)), 2), compare.Same},
		"a suspicious finding":    {lossy(steady(4)), overrun(lossy(steady(1)), 3), compare.Inconclusive},
		"from never to always":    {lossy(steady(1)), overrun(lossy(steady(1)), 3), compare.Inconclusive},
		"a proven finding":        {lossy(steady(4)), overrun(lossy(steady(3)), 9), compare.Regressed},
		"a finding grows common":  {overrun(steady(12), 1), overrun(steady(12), 36), compare.Regressed},
		"and among random faults": {overrun(losing(36, 0), 1), overrun(losing(36, 0), 36), compare.Regressed},
	} {
		if got := compare.Sets(c.old, c.recent); got.Verdict != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
		if settled := compare.Settled(c.old, c.recent.Cells[0], 7); settled != (c.want != compare.Inconclusive) {
			t.Errorf("%s: settled is %t", name, settled)
		}
	}
}

func TestAcrossMachinesTheNodesDelayIsNoMargin(t *testing.T) {
	on := func(cpus int, delay, margin results.Seconds) baseline.Set {
		set := each(aimed(2, margin-0.03, margin, margin+0.03), func(f *results.Fault) { f.Stops[0].NodeDelay = &delay })
		set.Cells[0].Conditions.CPUs = cpus
		return set
	}
	withoutDelays := func(set baseline.Set) baseline.Set {
		return each(set, func(f *results.Fault) { f.Stops[0].NodeDelay = nil })
	}
	for name, c := range map[string]struct {
		old, recent baseline.Set
		want        compare.Verdict
	}{
		"a slower machine":               {on(2, 0.1, 2.1), on(1, 0.6, 2.6), compare.Same},
		"a faster one":                   {on(1, 0.6, 2.6), on(2, 0.1, 2.1), compare.Same},
		"slowness hides a shorter hook":  {on(2, 0.1, 2.1), on(1, 0.6, 2.1), compare.Regressed},
		"the same machine stops sooner":  {on(2, 0.6, 2.6), on(2, 0.1, 2.1), compare.Regressed},
		"the old side has no such delay": {withoutDelays(on(2, 0.6, 2.6)), on(1, 0.6, 2.6), compare.Same},
	} {
		if got := compare.Sets(c.old, c.recent); got.Verdict != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestLikeIsComparedWithLike(t *testing.T) {
	for said, c := range map[string]struct {
		old, recent baseline.Set
		want        compare.Verdict
	}{
		"--timing random":                  {losing(20, 0), steady(1), compare.Inconclusive},
		"--timing worst":                   {steady(1), losing(20, 0), compare.Inconclusive},
		"worst-timed faults were left out": {losing(20, 0), both(1), compare.Same},
		"random faults were left out, because the conditions": {sharing(7, both(4)), both(1), compare.Same},
		"cellsSharing 7 → 0":                                  {sharing(7, losing(20, 0)), both(1), compare.Inconclusive},
	} {
		got := compare.Sets(c.old, c.recent)
		if got.Verdict != c.want || !strings.Contains(got.Cells[0].NotCompared+strings.Join(got.Notes, ""), said) {
			t.Errorf("%s: got %+v", said, got)
		}
		if !compare.Settled(c.old, c.recent.Cells[0], 7) {
			t.Errorf("%s: more faults are asked for", said)
		}
	}
}

func TestRunsThatDifferWidenARandomInterval(t *testing.T) {
	old, err := baseline.Pool(losing(10, 0, 2), losing(10, 20, 22), losing(10, 4, 6), losing(10, 14, 16))
	if err != nil {
		t.Fatal(err)
	}
	if got := compare.Sets(old, losing(10, 20, 22)); got.Verdict != compare.Inconclusive {
		t.Errorf("got %+v", got)
	}
	old.Cells[0].Runs = []int{len(old.Cells[0].Faults)}
	if got := compare.Sets(old, losing(10, 20, 22)); got.Verdict != compare.Regressed {
		t.Errorf("got %+v", got)
	}
}

func TestACellThatHasGoneIsNoPassUnlessItWasSkipped(t *testing.T) {
	old, recent := steady(4), steady(1)
	other := cellOf("other", old.Cells[0].Faults)
	old.Cells = append(old.Cells, other)
	if got := compare.Sets(old, recent); got.Verdict != compare.Inconclusive || got.Cells[1].CellID != other.CellID {
		t.Errorf("got %+v", got)
	}
	recent.Skipped = map[history.CellID]bool{other.CellID: true}
	if got := compare.Sets(old, recent); got.Verdict != compare.Same || len(got.Notes) != 1 {
		t.Errorf("got %+v", got)
	}
}
