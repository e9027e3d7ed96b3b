package results_test

import (
	"math"
	"testing"

	"kindsoak/results"
	h "kindsoak/results/history"
	"kindsoak/results/internal/story"
)

// aimed has "old" deleted at 10 s by an aimed fault. The route removes it at one time, and the pod exits at 14 s.
func aimed(removed int) *story.Story {
	s := deleted(h.Service).Served(removed-30, "old").Stop(10_010, 14_000, "old").
		Add(removed, h.Event{Kind: h.RouteSynced, Source: h.FromProxy})
	for i := range s.Events {
		if s.Events[i].Kind == h.FaultStart {
			s.Events[i].Timing = h.Worst
		}
	}
	return s
}

func closingAt(at int, s *story.Story) *story.Story {
	return s.Add(2000, h.Event{Kind: h.PortOpen, Source: h.FromKernel, Pod: "old"}).
		Add(at, h.Event{Kind: h.PortClosed, Source: h.FromKernel, Pod: "old"})
}

func TestTheMarginIsFromTheRemovalFromTheRouteToThePodsLastService(t *testing.T) {
	failingEarly := deleted(h.Service).Stop(10_010, 14_000, "old").
		Request(10_700, 1, "old", h.Fresh, 503).Request(10_980, 1, "old", h.Fresh, 503).
		Add(11_000, h.Event{Kind: h.RouteSynced, Source: h.FromProxy})
	for name, c := range map[string]struct {
		story *story.Story
		want  results.Margin
	}{
		"its port closes before it exits":    {closingAt(12_000, aimed(11_000)), results.Margin{Least: 1}},
		"only its exit was seen":             {aimed(11_000), results.Margin{Least: 3, Bound: true}},
		"errors come while its port is open": {closingAt(13_000, failingEarly), results.Margin{Least: -0.3}},
	} {
		got := judge(t, c.story).Margin
		if got == nil || math.Abs(float64(got.Least-c.want.Least)) > 1e-9 || got.Bound != c.want.Bound {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTheNodesDelayIsWhatTheHookAndTheServerDidNotTake(t *testing.T) {
	hooked := func(closed int) *story.Story {
		s := deleted(h.Service).On(10_100, "old", h.PreStopStarted).On(13_500, "old", h.PreStopEnded).Stop(13_550, 15_000, "old")
		return closingAt(closed, s.Served(10_970, "old").Add(11_000, h.Event{Kind: h.RouteSynced, Source: h.FromProxy}))
	}
	for name, c := range map[string]struct {
		story *story.Story
		want  results.Seconds
	}{
		"no hook":                     {closingAt(12_000, aimed(11_000)), 0.01},
		"a sleep that starts late":    {sleeping(hooked(14_000), "app", 3), 0.55},
		"a hook that does more":       {hooked(14_000), 0.15},
		"the port closes in the hook": {hooked(12_000), 0.1},
	} {
		if got := *judge(t, c.story).PerFault[0].Stops[0].NodeDelay; math.Abs(float64(got-c.want)) > 1e-9 {
			t.Errorf("%s: got %g", name, got)
		}
	}
}

func TestAFaultThatMissedTheWorstTimingIsNoEvidence(t *testing.T) {
	for removed, want := range map[int]results.Verdict{10_980: results.Pass, 10_300: results.Invalid} {
		cell := judge(t, closingAt(12_000, aimed(removed)))
		if cell.Verdict != want || cell.PerFault[0].Missed != (want == results.Invalid) {
			t.Errorf("removed at %d: got %s, because %q", removed, cell.Verdict, cell.Reasons)
		}
	}
}
