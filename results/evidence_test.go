package results_test

import (
	"slices"
	"strings"
	"testing"

	"kindsoak/internal/finding"
	"kindsoak/results"
	h "kindsoak/results/history"
	"kindsoak/results/internal/story"
)

func TestMissingEvidenceIsNeverAPass(t *testing.T) {
	for _, missing := range h.BasicEvidence() {
		s := deleted(h.Service)
		s.Header.Evidence = slices.DeleteFunc(h.BasicEvidence(), func(e h.Evidence) bool { return e == missing })
		wantVerdict(t, judge(t, s), results.Invalid, string(missing))
	}
}

func TestAHistoryThatDidNotWatchOtherWorkloadsSaysSo(t *testing.T) {
	cell := judge(t, accepting(deleted(h.Service)))
	if cell.Verdict != results.Pass || len(cell.NotTested) != 1 || !strings.Contains(cell.NotTested[0], "other workloads") {
		t.Errorf("got %s; not tested: %q", cell.Verdict, cell.NotTested)
	}
}

func withFailedWorkloads(s *story.Story, accepted ...finding.ID) *story.Story {
	s.Header.Evidence = append(h.BasicEvidence(), h.OtherWorkloadEvents)
	worker := h.Event{
		Kind: h.OtherWorkloadFailed, Source: h.FromAPI, Object: "Deployment/worker", Pod: "worker-1", Container: "main",
		ExitCode: 3, Reason: "CrashLoopBackOff", Detail: "no queue\ngiving up\n",
	}
	job := h.Event{Kind: h.OtherWorkloadFailed, Source: h.FromAPI, Object: "Job/migrate", Reason: "ImagePullBackOff"}
	return accepting(s, accepted...).Add(2000, worker).Add(3000, job).Add(4000, worker)
}

func TestAnotherWorkloadsFailureIsPlacedAtThatWorkload(t *testing.T) {
	s := withFailedWorkloads(deleted(h.Service))
	worker := h.Place{File: "worker.yaml", Line: 3, Object: "Deployment/worker"}
	s.Header.Manifests.Others = []h.Place{{File: "db.yaml", Line: 1, Object: "StatefulSet/db"}, worker}
	if place := judge(t, s).Findings[0].Place; *place != worker {
		t.Errorf("got %s", place)
	}
}

func TestAnotherWorkloadsFailureFailsTheCell(t *testing.T) {
	neverBegan := &story.Story{Header: story.New(h.Service).Header}
	neverBegan.Add(5000, h.Event{Kind: h.Problem, Source: h.FromHarness, Detail: "it did not start"})
	want := []string{
		"Deployment/worker failed (CrashLoopBackOff): container main exited with code 3; " +
			"its last log lines: no queue | giving up",
		"Job/migrate failed (ImagePullBackOff)",
	}
	for impact, s := range map[results.Impact]*story.Story{
		results.HasError: deleted(h.Service), results.ErrorUnmeasured: neverBegan,
	} {
		cell := judge(t, withFailedWorkloads(s))
		if cell.Verdict != results.Fail || !slices.Equal(cell.Reasons, want) ||
			causes(cell) != "other-workload-failed" || cell.Impact() != impact {
			t.Errorf("got %s with %q, because %q", cell.Verdict, causes(cell), cell.Reasons)
		}
	}
	wantVerdict(t, judge(t, withFailedWorkloads(deleted(h.Service), finding.OtherWorkloadFailed)), results.Pass, "")

	allowingLoss := withFailedWorkloads(deleted(h.Service))
	allowingLoss.Header.Expect.LossPerFault = h.Second
	wantVerdict(t, judge(t, allowingLoss), results.Fail, "Job/migrate")
}

func TestBlockedEgressIsListedAndDoesNotFail(t *testing.T) {
	s := expectingNoLoss(deleted(h.Service))
	for _, to := range []string{"mail.example.com:25 (tcp)", "db.example.com:5432 (tcp)", "mail.example.com:25 (tcp)"} {
		s.Add(2000, h.Event{Kind: h.EgressBlocked, Source: h.FromHarness, Detail: to})
	}
	cell := judge(t, s)
	want := []string{"db.example.com:5432 (tcp)", "mail.example.com:25 (tcp)"}
	if cell.Verdict != results.Pass || !slices.Equal(cell.BlockedEgress, want) {
		t.Errorf("got %s and %q", cell.Verdict, cell.BlockedEgress)
	}
}
