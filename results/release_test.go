package results_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kindsoak/internal/finding"
	"kindsoak/results"
	h "kindsoak/results/history"
	"kindsoak/results/internal/story"
)

// cycle is an upgrade of one pod, and its rollback. The upgrade begins at 10 s. The pod "new" is listed at 16 s, and "old"
// is deleted at 21 s. The rollback begins at 27 s, "again" is listed at 29 s, "new" is deleted at 30 s, and load ends at 37 s.
type cycle struct{ *story.Story }

// failing gives the outcome of a request that is sent to a pod at a time, or 0 for a success.
type failing func(pod string, sent int) h.Outcome

func between(pod string, from, to int, outcome h.Outcome) failing {
	return func(met string, sent int) h.Outcome {
		if strings.Contains(pod, met) && from <= sent && sent < to {
			return outcome
		}
		return 0
	}
}

const forGood = 99_000

func released(fails ...failing) cycle {
	s := &story.Story{Header: story.New(h.Service).Header}
	s.Header.Evidence, s.Header.Expect.Loss = append(h.BasicEvidence(), h.ReleaseEvents), h.LossNone
	s.Add(10_000, h.Event{Kind: h.FaultStart, Source: h.FromHarness, Fault: h.Redeploy})
	s.Add(21_000, h.Event{Kind: h.HeldTogether, Source: h.FromHarness, Passed: true})
	s.Harness(24_000, h.FaultSettled, "").Harness(27_000, h.Restoring, "").Harness(33_000, h.FaultSettled, "")
	for _, pod := range []struct {
		name                    string
		release                 h.Release
		created, ready, deleted int
	}{{"old", h.Old, 0, 5000, 21_000}, {"new", h.New, 14_000, 16_000, 30_000}, {"again", h.Old, 27_100, 29_000, 37_000}} {
		created := len(s.Events)
		s.Start(pod.created, pod.name, "node-1").Ready(pod.ready, pod.name).Events[created].Release = pod.release
		if pod.name != "again" {
			s.Delete(pod.deleted, pod.name, 30_000).Stop(pod.deleted+2500, pod.deleted+2600, pod.name)
		}
		for sent := pod.ready + 100; sent < pod.deleted+500; sent += 100 {
			outcome := h.Outcome(200)
			for _, f := range fails {
				if failed := f(pod.name, sent); failed != 0 {
					outcome = failed
				}
			}
			s.Request(sent, 5, h.Destination(pod.name), h.Fresh, outcome)
		}
	}
	s.Request(6000, 5, "old", h.Reused, 200)
	return cycle{s}
}

func (c cycle) job(from, to int) cycle {
	c.Add(from, h.Event{Kind: h.JobStarted, Source: h.FromAPI, Object: "Job/a"})
	c.Add(to, h.Event{Kind: h.JobEnded, Source: h.FromAPI, Object: "Job/a", Passed: true})
	return c
}

// foreign lists a pod that is not the workload's from 11 s to 13 s.
func (c cycle) foreign(outcome h.Outcome) cycle {
	c.Add(11_000, h.Event{Kind: h.EndpointChanged, Source: h.FromAPI, Pod: "stranger", Endpoint: &h.Endpoint{Ready: true}})
	c.Add(13_000, h.Event{Kind: h.EndpointGone, Source: h.FromAPI, Pod: "stranger"})
	c.Request(12_000, 1, "stranger", h.Fresh, outcome)
	return c
}

// scaled lowers the replicas from 3 as the upgrade begins, and leaves the autoscaler with a minimum.
func (c cycle) scaled(to, minimum int) cycle {
	const object = "Deployment/a"
	c.Add(0, h.Event{Kind: h.Described, Source: h.FromAPI, Workload: &h.Workload{Object: object}})
	for _, event := range []h.Event{
		{Kind: h.Scaled, Replicas: 3}, {Kind: h.Autoscaled, Replicas: 3},
		{At: 10_100, Kind: h.Scaled, Replicas: to}, {At: 10_200, Kind: h.Autoscaled, Replicas: minimum},
	} {
		event.Source, event.Object = h.FromAPI, object
		c.Add(int(event.At), event)
	}
	return c
}

// behindFrontend leaves no request with a pod.
func (c cycle) behindFrontend() cycle {
	c.Header.Traits = h.Traits{Title: "the backend's Service", ViaFrontend: true}
	c.Add(5500, h.Event{Kind: h.Called, Source: h.FromKernel, Pod: "old"})
	for i := range c.Requests {
		c.Requests[i].RoutedTo = ""
	}
	return c
}

func (c cycle) event(at int, event h.Event) cycle {
	event.Source = h.FromHarness
	c.Add(at, event)
	return c
}

func droppedColumn() cycle {
	return released(between("old again", 12_000, forGood, 500)).job(10_100, 13_500)
}

func releaseCases() []findingCase {
	var cases []findingCase
	for _, c := range []struct {
		name  string
		cycle cycle
		want  string
	}{
		{"a safe release", released().job(10_100, 13_500), ""},
		{"a dropped column", droppedColumn(), "migration-breaks-old rollback-broken"},
		{"the same behind a frontend", droppedColumn().behindFrontend(), "migration-breaks-old rollback-broken"},
		{"a migration in an init container", released(between("old", 15_000, forGood, 500)), "migration-breaks-old"},
		{"a migration that holds a lock", released(between("old", 11_000, 13_000, h.Timeout)).job(10_100, 13_500), "migration-breaks-old"},
		{"errors that pass, with no Job", released(between("old", 15_000, 15_500, 500)), "unattributed"},
		{"errors that began before the Job", released(between("old", 10_100, forGood, 500)).job(11_000, 13_500), "unattributed"},
		{"errors of both releases, with no Job", released(between("old new", 17_000, 20_000, 500)), "unattributed"},
		{"a migration after the rollout", released(between("new", 0, 18_000, 500)).job(14_000, 19_000), "new-before-migration"},
		{"a slow start after the migration", released(between("new", 0, 18_000, 500)).job(10_100, 13_500), "ready-but-not-serving"},
		{"a slow start while a Job is delayed", released(between("new", 0, 18_000, 500)).job(14_000, 22_000).
			event(20_000, h.Event{Kind: h.JobHeld, Object: "Job/a"}), "ready-but-not-serving"},
		{"a slow start in the rollback", released(between("again", 0, 33_500, 500)), "ready-but-not-serving"},
		{"a rollback whose pods fail", released(between("again", 0, forGood, 500)), "rollback-broken"},
		{"a late undoing", released(between("again", 0, 31_000, 500)).job(27_100, 32_000), "rollback-broken"},
		{"a rollback that stalls", released().event(36_000, h.Event{Kind: h.RollbackFailed}), "rollback-broken"},
		{"a failed hook", released().event(13_000, h.Event{Kind: h.HookFailed, Object: "Job/a"}), "release-hook-failed"},
		{"a Job's pod in the Service", released().job(10_100, 13_500).foreign(h.Refused), "foreign-pod-in-service"},
		{"a canary in the Service", released().foreign(200), ""},
		{"replicas below the autoscaler's", released().scaled(1, 3), "replicas-reset"},
		{"timeouts for lack of replicas", released(between("old", 11_000, 13_000, h.Timeout)).scaled(1, 3), "replicas-reset"},
		{"a release that lowers the minimum too", released().scaled(2, 2), ""},
	} {
		cases = append(cases, findingCase{c.name, c.cycle.Story, c.want})
	}
	return cases
}

func TestEachRequestCountsInItsPhase(t *testing.T) {
	cell := judge(t, droppedColumn().Story)
	var got []string
	var requests, failed int64
	for _, phase := range cell.Phases {
		got = append(got, fmt.Sprint(phase.Name, " ", phase.FailedOn[h.Old], "+", phase.FailedOn[h.New]))
		requests, failed = requests+phase.Requests, failed+phase.Failed
	}
	want := []string{
		"old-alone 0+0", "hooks-running 41+0", "old-and-new-together 54+0", "new-alone 0+0", "rolling-back 39+0", "old-again 45+0",
	}
	if !slices.Equal(got, want) || requests != cell.Requests || failed != cell.Failed || cell.Verdict != results.Fail {
		t.Errorf("got %q, with %d of %d failed: %s %q", got, failed, requests, cell.Verdict, cell.Reasons)
	}
	if e := cell.Findings[0].Evidence[0]; e.Release != h.Old || e.Phase != "hooks-running" || !strings.Contains(e.Text, "Job/a") {
		t.Errorf("got %+v", e)
	}
}

func TestAPassSaysWhichPhasesItLeavesOut(t *testing.T) {
	forward, brief, unrecorded := released(), released(), released()
	forward.Header.NoRollback = true
	brief.Events = slices.DeleteFunc(brief.Events, func(e h.Event) bool { return e.Kind == h.HeldTogether })
	unrecorded.Header.Evidence, unrecorded.Header.Manifests = append(h.BasicEvidence(), h.OtherWorkloadEvents), &h.Manifests{}
	for want, c := range map[string]cycle{"": released(), "a rollback": forward, "old and new together": brief, "the release's hooks": unrecorded} {
		cell := judge(t, c.Story)
		if got := strings.Join(cell.NotTested, "\n"); cell.Verdict != results.Pass || !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("want %q, got %s %q, not tested: %q", want, cell.Verdict, cell.Reasons, got)
		}
	}
}

func TestAHookThatHangsAtTheInstallFailsTheCell(t *testing.T) {
	s := &story.Story{Header: released().Header}
	s.Add(60_000, h.Event{Kind: h.HookFailed, Source: h.FromHarness, Object: "Job/a", Reason: h.Hung, Waited: 60 * h.Second})
	s.Add(60_000, h.Event{Kind: h.Problem, Source: h.FromHarness, Detail: "it did not start"})
	cell := judge(t, s)
	if cell.Verdict != results.Fail || !cell.Has(finding.ReleaseHookFailed) || cell.Reasons[0] != "Job/a had not succeeded after 60.0 s" {
		t.Errorf("got %s %q", cell.Verdict, cell.Reasons)
	}
}

func TestWhatAFreshInstallDoesToPodsIsNotJudged(t *testing.T) {
	c := released().event(40_000, h.Event{Kind: h.FaultPreparing, Fault: h.Redeploy}).event(40_000, h.Event{Kind: h.Reinstalling})
	c.Delete(41_000, "again", 1000).On(41_010, "again", h.Signalled).On(43_000, "again", h.Killed).On(43_010, "again", h.Exited)
	c.Start(50_000, "fresh", "node-1").On(51_000, "fresh", h.Exited).On(52_000, "fresh", h.Started).Ready(55_000, "fresh")
	c.event(60_000, h.Event{Kind: h.Reinstalled}).Served(60_100, "fresh")
	c.Health = []h.Health{{At: story.Ms(39_000), BusyPercent: 10}, {At: story.Ms(61_000), BusyPercent: 100}}
	if cell := judge(t, c.Story); cell.Verdict != results.Pass || causes(cell) != "" || cell.ReadinessLosses > 0 {
		t.Errorf("got %s %q, %q, and %d losses of readiness", cell.Verdict, cell.Reasons, causes(cell), cell.ReadinessLosses)
	}
}
