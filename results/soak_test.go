package results_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"kindsoak/results"
	h "kindsoak/results/history"
	"kindsoak/results/internal/story"
)

// soak has a fault each minute for an hour. Each loses one request, and in the last quarter five.
func soak(route h.Route, failure func(s *story.Story, at int, pod string)) *story.Story {
	s := story.New(route)
	s.Events = s.Events[:len(s.Events)-1] // Its own fault.
	s.Delete(6000, "old", 30_000).Stop(6010, 6020, "old")
	for minute := range 60 {
		at, pod := 35_000+60_000*minute, fmt.Sprint("pod-", minute)
		s.Start(at-20_000, pod, "node-1").Ready(at-19_000, pod).Served(at-18_000, pod)
		s.Add(at, h.Event{Kind: h.FaultStart, Source: h.FromHarness, Fault: h.Delete})
		s.Delete(at, pod, 30_000).Stop(at+10, at+30, pod)
		s.Add(at+2000, h.Event{Kind: h.PodGone, Source: h.FromAPI, Pod: pod})
		for i := range 1 + 4*(minute/45) {
			failure(s, at+40+20*i, pod)
		}
	}
	return s.Served(3_605_000, "other")
}

func TestASoakShowsItsDriftByQuarter(t *testing.T) {
	cell := judge(t, soak(h.Service, func(s *story.Story, at int, pod string) { s.Refused(at, h.Destination(pod)) }))
	if len(cell.Drift) != 4 || judge(t, lossy()).Drift != nil {
		t.Fatalf("got %+v", cell.Drift)
	}
	for i, want := range []float64{0.02, 0.02, 0.02, 0.1} {
		period := cell.Drift[i]
		traffic := cell.During(period).Modes[h.NewConnections]
		wrongLoss := math.Abs(float64(traffic.LostPerFault)-want) > 1e-9 || float64(traffic.Failed) != math.Round(want*50*15)
		if period.Faults != 15 || period.FirstFault != 1+15*i || wrongLoss {
			t.Errorf("quarter %d: got %+v and %+v", i+1, period, traffic)
		}
	}
}

func TestAFailureThatNamesNoPodIsAttributedAmongManyPods(t *testing.T) {
	refuse := func(s *story.Story, at int, _ string) { s.Refused(at, h.NodeDestination("node-1")) }
	cell := judge(t, soak(h.LoadBalancer, refuse))
	if cell.Failed != 120 || cell.Unattributed != 0 || causes(cell) != "stopped-while-routed" {
		t.Errorf("%d of %d are unattributed; the causes are %q", cell.Unattributed, cell.Failed, causes(cell))
	}
}

func TestADrainLastsUntilItsPodsHaveGoneThoughItsCordonIsLifted(t *testing.T) {
	s := deleted(h.Service).Stop(13_000, 13_020, "old").
		Harness(10_000, h.Cordoned, "").Harness(10_200, h.Uncordoned, "").Harness(14_000, h.FaultInjected, "")
	if took := judge(t, s).Drain(); took == nil || *took != 4 {
		t.Errorf("got %v", took)
	}
}

func TestASoakOutlastsAFewPausesThatDoNotDecideIt(t *testing.T) {
	pauseIn := func(s *story.Story, minutes ...int) *story.Story {
		for sent := 0; sent < 3_600_000; sent += 1000 {
			s.Served(5000+sent, "other")
		}
		for _, minute := range minutes {
			s.Served(36_000+60_000*minute, "other")
			s.Requests[len(s.Requests)-1].Lag = story.Ms(800)
		}
		return s
	}
	losing := func(expect h.Loss, minutes ...int) *story.Story {
		s := soak(h.Service, func(s *story.Story, at int, pod string) {
			if slices.Contains(minutes, at/60_000) {
				s.Refused(at, h.Destination(pod))
			}
		})
		s.Header.Expect.Loss = expect
		return s
	}
	for name, c := range map[string]struct {
		story *story.Story
		want  results.Verdict
		count int
	}{
		"no loss":                         {pauseIn(losing(h.LossNone), 7, 30), results.Pass, 58},
		"loss apart from the pause":       {pauseIn(losing(h.LossNone, 9), 7), results.Fail, 59},
		"loss only in the pause":          {pauseIn(losing(h.LossNone, 7), 7), results.Invalid, 60},
		"expected loss only in the pause": {pauseIn(losing(h.LossSome, 7), 7), results.Invalid, 60},
		"too many pauses":                 {pauseIn(losing(h.LossNone), 7, 17, 27, 37), results.Invalid, 60},
	} {
		cell := judge(t, c.story)
		if cell.Verdict != c.want || len(cell.Undisturbed()) != c.count {
			t.Errorf("%s: got %s, %q, with %d faults that count", name, cell.Verdict, cell.Reasons, len(cell.Undisturbed()))
		}
	}
}
