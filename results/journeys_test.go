package results_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"kindsoak/results"
	h "kindsoak/results/history"
	"kindsoak/results/internal/story"
)

// withJourney has the pod "old" exit at 13 s, and a ledger of 100 writes.
func withJourney(bad ...h.BadWrite) *story.Story {
	s := deleted(h.Service).Served(10_500, "old").Stop(13_000, 13_010, "old")
	s.Header.Journey = &h.Journey{Steps: []string{"step 1 (login)", "step 2 (cart)"}, Within: 20 * h.Second}
	s.Header.Evidence = append(h.BasicEvidence(), h.Writes)
	s.BadWrites, s.Ledger = bad, &h.Ledger{Acknowledged: 100, Verified: int64(100 - len(bad))}
	return s
}

func badWrite(fate h.Fate, sent int, pod h.Destination) h.BadWrite {
	return h.BadWrite{Fate: fate, ID: "an-id", Sent: story.Ms(sent), RoutedTo: pod, Noticed: story.Ms(sent + 20_000)}
}

// secondSteps adds some, to the pod "other" and before the fault.
func secondSteps(s *story.Story, count int, after h.Destination, outcome h.Outcome) *story.Story {
	for range count {
		s.Request(6000+len(s.Requests), 5, "other", h.Fresh, outcome)
		last := &s.Requests[len(s.Requests)-1]
		last.Step, last.Role, last.Referrer = 2, h.LaterStep, after
	}
	return s
}

func sessionInMemory() *story.Story {
	return secondSteps(secondSteps(withJourney(), 20, "other", 200), 20, "old", 401)
}

// unfedWorker has no load and no endpoints. Its pod "old" gets SIGTERM at 13 s.
func unfedWorker(exited, code int) *story.Story {
	s := deleted(h.Service).On(13_000, "old", h.Signalled).
		Add(exited, h.Event{Kind: h.Exited, Source: h.FromRuntime, Pod: "old", Container: "app", ExitCode: code})
	s.Events = slices.DeleteFunc(s.Events, func(e h.Event) bool { return e.Kind == h.EndpointChanged })
	s.Header.Traits, s.Header.Conditions.Protocol = h.Traits{Title: "the frontend", ViaFrontend: true, Worker: true}, h.NoProtocol
	s.Header.Evidence, s.Header.Expect.Loss = []h.Evidence{h.PodEvents}, h.LossNone
	s.Requests, s.End.Planned = nil, map[h.Mode]int64{h.NewConnections: 0, h.ReusedConnections: 0}
	return probedEverySecond(s, exited)
}

func TestAWorkerWithoutLoadIsJudgedByHowItStops(t *testing.T) {
	cell := judge(t, unfedWorker(13_010, 143))
	want := &results.Worker{Stopped: 1, ExitCodes: []int{143}, Longest: 3.01, Grace: 30}
	if cell.Impact() != results.UnloadedPasses || !reflect.DeepEqual(cell.Worker, want) || cell.Margin != nil ||
		len(cell.NotTested) != 1 || !strings.Contains(cell.NotTested[0], "its work was not verified") {
		t.Errorf("got %s %q with %+v, and not tested: %q", cell.Verdict, cell.Reasons, cell.Worker, cell.NotTested)
	}
	crashing := unfedWorker(15_000, 0).On(12_000, "other", h.Exited).On(14_000, "other", h.Started)
	if cell := judge(t, crashing); cell.Impact() != results.UnloadedFails {
		t.Errorf("a crash gives %s %q", cell.Verdict, cell.Reasons)
	}
}

func journeyCases() []findingCase {
	replayed := badWrite(h.WriteDoubled, 9000, "old")
	replayed.Replayed = true
	return []findingCase{
		{"a lost write", withJourney(badWrite(h.WriteLost, 9000, "old")), "write-lost"},
		{"a doubled write", withJourney(badWrite(h.WriteDoubled, 9000, "old")), "write-doubled"},
		{"a write that the client sent twice", withJourney(replayed), "write-doubled?"},
		{"every write read back", withJourney(), ""},
		{"a step that only its own pod accepts", sessionInMemory(), "session-lost"},
		{"a worker that SIGTERM ends", unfedWorker(13_010, 143), "died-of-signal?"},
		{"a worker that finishes its job", unfedWorker(15_000, 0), ""},
		{"a JVM that runs its hooks first", unfedWorker(15_000, 143), ""},
	}
}

func TestALostWriteIsTiedToItsPodAndFault(t *testing.T) {
	destroyed := badWrite(h.WriteLost, 2000, "other")
	destroyed.Seen = story.Ms(9000)
	for _, c := range []struct {
		name           string
		write          h.BadWrite
		fault          int
		pod, text, fix string
	}{
		{"acknowledged before the fault", badWrite(h.WriteLost, 9000, "old"), 1, "old", "had acknowledged them in the last 4.0 s", "store it first"},
		{"through a frontend", badWrite(h.WriteLost, 12_500, ""), 1, "old", "in the last 510 ms before this pod exited", "On SIGTERM"},
		{"destroyed later", destroyed, 1, "old", "gone later", "PersistentVolumeClaim"},
		{"after the last exit", badWrite(h.WriteLost, 14_000, "other"), 1, "", "no pod stopped", "even while no pod stops"},
	} {
		cell := judge(t, withJourney(c.write))
		f := cell.Findings[0]
		e := f.Evidence[0]
		if e.Fault != c.fault || e.Pod != c.pod || !strings.Contains(e.Text, c.text) || !strings.Contains(e.Text, "an-id") || !strings.Contains(f.Remedy, c.fix) {
			t.Errorf("%s: got %+v, with the remedy %q", c.name, e, f.Remedy)
		}
		// The story expects any loss of requests, which excuses no write.
		if want := (results.Ledger{Acknowledged: 100, Verified: 99, Lost: 1}); cell.Impact() != results.LosesWrites || *cell.Ledger != want {
			t.Errorf("%s: got %s with %+v", c.name, cell.Verdict, cell.Ledger)
		}
	}
}

func TestALedgerThatProvesNothingIsNoPass(t *testing.T) {
	for reason, ledger := range map[string]*h.Ledger{
		"never looked up":           nil,
		"no write was acknowledged": {},
		"kept failing (http-500)":   {Acknowledged: 5, Verified: 4, Unknown: 1, LookupFailure: 500},
		"does not account":          {Acknowledged: 5, Verified: 4},
	} {
		s := withJourney()
		s.Ledger = ledger
		if cell := judge(t, s); cell.Verdict != results.Invalid || !strings.Contains(cell.Reasons[0], reason) {
			t.Errorf("got %s %q, want invalid with %q", cell.Verdict, cell.Reasons, reason)
		}
	}
	if cell := judge(t, withJourney()); cell.Verdict != results.Pass {
		t.Errorf("a sound ledger gives %s %q", cell.Verdict, cell.Reasons)
	}
}

func TestOnlyALostSessionIsJudgedBeforeAnyFault(t *testing.T) {
	s := sessionInMemory()
	s.Header.Expect.Loss = h.LossNone
	cell := judge(t, s)
	if step := cell.Steps[1]; cell.Verdict != results.Fail || step.Failed != 20 || step.Outcomes["http-401"] != 20 || step.Pods[0] != "other" {
		t.Errorf("got %s %q with %+v", cell.Verdict, cell.Reasons, step)
	}
	for name, s := range map[string]*story.Story{
		"it fails on its own pod too": secondSteps(sessionInMemory(), 20, "other", 401),
		"it seldom fails":             secondSteps(secondSteps(withJourney(), 40, "old", 200), 2, "old", 401),
		"the pod is busy":             secondSteps(withJourney(), 20, "old", 503),
	} {
		cell := judge(t, s)
		if cell.Verdict != results.Invalid || !strings.Contains(strings.Join(cell.Reasons, "\n"), "at step 2 (cart), with http-") {
			t.Errorf("%s: got %s %q", name, cell.Verdict, cell.Reasons)
		}
	}
}
