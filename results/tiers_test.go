package results_test

import (
	"strings"
	"testing"

	"kindsoak/results"
	h "kindsoak/results/history"
	"kindsoak/results/internal/story"
)

func called(s *story.Story, at int) *story.Story {
	return s.Add(at, h.Event{Kind: h.Called, Source: h.FromKernel, Pod: "old"})
}

// behindFront is a cell whose requests go to a frontend, and so name no pod.
func behindFront(s *story.Story) *story.Story {
	s.Header.Traits = h.Traits{Title: "the backend's Service", ViaFrontend: true}
	for i := range s.Requests {
		s.Requests[i].RoutedTo = ""
	}
	return s
}

func TestAFrontendsFailuresAreTiedToTheBackendsPod(t *testing.T) {
	stoppedAt := func(signalled, exited int) *story.Story {
		return called(deleted(h.Service), 5000).Stop(signalled, exited, "old")
	}
	failing := func(s *story.Story, sent, latency int) *story.Story {
		return s.Request(sent, latency, "", h.Fresh, 500)
	}
	for name, c := range map[string]struct {
		story *story.Story
		want  string
	}{
		"a connection to a pod that has gone": {failing(called(stoppedAt(10_020, 10_040), 10_701), 10_700, 3), "stopped-while-routed"},
		"the back-off after one":              {failing(called(stoppedAt(10_020, 10_040), 10_701), 11_500, 1), "stopped-while-routed"},
		"a request that its exit cut":         {failing(stoppedAt(13_000, 13_010), 12_700, 310), "in-flight-cut"},
		"a pooled connection at its exit":     {failing(stoppedAt(13_000, 13_010), 13_005, 5), "keep-alive-cut"},
		"an error while it lingers":           {failing(stoppedAt(10_020, 13_000), 11_000, 5), "errors-while-stopping"},
		"an error with no call to that pod":   {failing(stoppedAt(10_020, 10_040), 10_700, 3), "unattributed"},
		"an error during its hook":            {failing(called(stoppedAt(13_000, 13_010), 10_701), 10_700, 3), "unattributed"},
	} {
		cell := judge(t, behindFront(c.story))
		got := strings.TrimSpace(strings.ReplaceAll(causes(cell), "probes-stop-on-termination", ""))
		if got != c.want || len(cell.Findings) > 0 && cell.Findings[0].Evidence[0].Pod != "old" {
			t.Errorf("%s: got %q, %+v", name, got, cell.Findings)
		}
	}
}

func TestAFrontendThatNeverCallsProvesNothing(t *testing.T) {
	cell := judge(t, behindFront(deleted(h.Service).Stop(10_020, 10_040, "old")))
	if cell.Verdict != results.Invalid || !strings.Contains(strings.Join(cell.Reasons, ""), "never connected") {
		t.Errorf("got %s: %q", cell.Verdict, cell.Reasons)
	}
}

func TestAPooledConnectionDoesNotShowThatAPodStillAccepts(t *testing.T) {
	s := deleted(h.Ingress).On(1100, "old", h.PortOpen).On(10_030, "old", h.PortClosed).Stop(10_020, 11_900, "old").
		Request(10_500, 2, "old", h.Fresh, 502).Served(11_500, "old")
	s.Header.Traits = h.Traits{Title: "the Ingress controller", PerRequest: true, Pools: true}
	if got := causes(judge(t, s)); got != "stopped-while-routed" {
		t.Errorf("got %q", got)
	}
}

func TestAServiceThatLetsGoOfReadyPodsIsToldToChangeInTwoSteps(t *testing.T) {
	s := story.New(h.Service).Refused(10_500, "")
	for _, pod := range []string{"old", "other"} {
		s.Add(10_100, h.Event{Kind: h.EndpointGone, Source: h.FromAPI, Pod: pod})
	}
	cell := judge(t, s)
	if causes(cell) != "no-ready-endpoints" || !strings.Contains(cell.Findings[0].Remedy, "in two releases") {
		t.Errorf("got %+v", cell.Findings)
	}
}
