package results_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kindsoak/internal/finding"
	"kindsoak/results"
	"kindsoak/results/history"
)

// Each history in testdata/checked is of `kindsoak check` on a real cluster, with an application that has one defect.
var checkedApplications = map[string]struct {
	finding history.FindingID
	// remedy and shows are parts of its remedy and its evidence. The remedy must not say misleads.
	remedy, shows, misleads string
}{
	"hook-prints": {
		finding: "prestop-failed", remedy: "fix what it reports",
		shows: "it printed: deregistering", misleads: "own argument",
	},
	"cold-queue": {
		finding: "ready-but-not-serving", remedy: "warm up before readiness passes",
		shows: "slow from its first answer on", misleads: "initialDelaySeconds",
	},
	"drain-limit": {
		finding: "in-flight-cut", remedy: "--graceful-timeout", shows: "requests in progress", misleads: "up to 8.0 s",
	},
	"answers-503": {
		finding: "errors-while-stopping", remedy: "close the listener first",
		shows: "http-503",
	},
	"needs-sidecar": {
		finding: "sidecar-exited-first", remedy: "keep container db-proxy up",
		shows: "container db-proxy was stopped",
	},
	"short-hook": {
		finding: "stopped-while-routed", remedy: "sleep.seconds is 0) to 2 s",
		misleads: "add a preStop",
	},
	"no-budget": {
		finding: "no-ready-endpoints", remedy: "add a PodDisruptionBudget",
		misleads: "replicas",
	},
	"readiness-flaps": {
		finding: "no-ready-endpoints", remedy: "raise its failureThreshold from 1",
		misleads: "Budget",
	},
	"crashes": {
		finding: "crashed", remedy: "with code 1",
		shows: "out of cheese",
	},
	"out-of-memory": {
		finding: "crashed", remedy: "resources.limits.memory of container app is 48Mi",
		shows: "killed for lack of memory",
	},
	"nginx-sigterm": {
		finding: "in-flight-cut", remedy: "SIGQUIT for nginx",
		shows: "was sent SIGTERM",
	},
	"nginx-quit-first": {
		finding: "stopped-while-routed", remedy: "have it sleep 2 s before it does",
		misleads: "Also",
	},
	"nginx-quit-returns": {
		finding: "stopped-while-routed", remedy: "begin it with a sleep of 2 s",
		misleads: "lengthen",
	},
	"pool-closed": {
		finding: "errors-while-stopping", remedy: "A longer delay is not enough",
		shows: "http-500",
	},
	"no-shell": {
		finding: "prestop-failed", remedy: "needs a program that the image lacks",
		shows: "/bin/sh",
	},
	"unready-published": {
		finding: "ready-but-not-serving", remedy: "publishNotReadyAddresses: true",
		misleads: "readinessProbe",
	},
	"exclusive-volume": {
		finding: "rollout-stalled", remedy: "the claim data is ReadWriteOnce",
		shows: "Pending",
	},
	"behind-ingress": {
		finding: "stopped-while-routed", remedy: "sleep of 3 s, as the Ingress controller",
		shows: "http-502",
	},
	"two-tier": {
		finding: "stopped-while-routed", remedy: "container back has no lifecycle.preStop",
		shows: "which the frontend returned as a result",
	},
	"renamed-port": {
		finding: "no-ready-endpoints", remedy: "in two releases",
		misleads: "replicas",
	},
	"fpm-cuts": {
		finding: "in-flight-cut", remedy: "set process_control_timeout",
		shows: "php-fpm in container php", misleads: "STOPSIGNAL",
	},
	"npm-start": {
		finding: "wrapper-exited-first", remedy: "run node server.js directly",
		shows: "npm > sh > node server.js", misleads: "preStop",
	},
	"backlog": {
		finding: "stopped-while-routed", remedy: "add a preStop sleep of 2 s",
		shows: "9 reset",
	},
	"cold-start": {
		finding: "ready-but-not-serving", remedy: "warm up before readiness passes",
		misleads: "initialDelaySeconds",
	},
	"quorum": {
		finding: "running-pods-fail", remedy: "raise minReadySeconds from 0 to 10",
		shows: "416 http-503", misleads: "preStop",
	},
	"quorum-drained": {
		finding: "running-pods-fail", remedy: "set its initialDelaySeconds to",
		misleads: "raise minReadySeconds",
	},
	"long-requests-on-reused": {
		finding: "keep-alive-cut", remedy: "send it SIGQUIT", misleads: "Connection: close",
	},
	"hook-uses-up-grace": {
		finding: "killed-at-grace", remedy: "leaves no time to shut down", misleads: "idle connections",
	},
	"kept-busy": {
		finding: "killed-at-grace", remedy: "say `Connection: close`", misleads: "raise terminationGracePeriodSeconds",
	},
	"no-readiness": {
		finding: "ready-but-not-serving", remedy: "has no readinessProbe",
	},
}

func TestEachDefectGetsItsCauseAndARemedyThatFits(t *testing.T) {
	for name, want := range checkedApplications {
		t.Run(name, func(t *testing.T) {
			cell, err := results.ReadCell(filepath.Join("testdata", "checked", name+".jsonl.zst"))
			must(t, err)
			i := slices.IndexFunc(cell.Findings, func(f results.Finding) bool { return f.ID == want.finding })
			if i < 0 || cell.Verdict != results.Fail || cell.Unattributed > 0 {
				t.Fatalf("got %s, with %q", cell.Verdict, causes(cell))
			}
			got := cell.Findings[i]
			if !strings.Contains(got.Evidence[0].Text, want.shows) {
				t.Errorf("no %q in the evidence: %s", want.shows, got.Evidence[0].Text)
			}
			misled := want.misleads != "" && strings.Contains(got.Remedy, want.misleads)
			if misled || !strings.Contains(got.Remedy, want.remedy) {
				t.Errorf("got the remedy: %s", got.Remedy)
			}
		})
	}
}

func TestARemedyHasThePatchThatItsTextDescribes(t *testing.T) {
	for name, want := range map[string][]finding.Change{
		"short-hook":        {{Setting: finding.PreStopDelay, Container: "web", Value: "2"}},
		"no-budget":         {{Setting: finding.BudgetMaxUnavailable, Value: "1"}},
		"needs-sidecar":     {{Setting: finding.NativeSidecar, Container: "db-proxy", Value: "true"}},
		"no-readiness":      {{Setting: finding.ReadinessProbe, Container: "app", Value: "/"}},
		"unready-published": {{Setting: finding.PublishNotReadyAddresses, Value: "false"}},
		"cold-start":        {{Setting: finding.ReadinessProbe, Container: "web", Value: "/"}},
		"quorum":            {{Setting: finding.MinReadySeconds, Value: "10"}},
		"crashes":           nil,
	} {
		cell, err := results.ReadCell(filepath.Join("testdata", "checked", name+".jsonl.zst"))
		must(t, err)
		i := slices.IndexFunc(cell.Findings, func(f results.Finding) bool { return f.ID == checkedApplications[name].finding })
		if got := cell.Findings[i].Remedies[0].Patch; !slices.Equal(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAForcedDeletionIsNotTakenForThePodsGracePeriod(t *testing.T) {
	cell := judge(t, graceOf(0).On(12_010, "old", history.Killed).Stop(10_010, 12_030, "old").
		Request(9900, 2120, "old", history.Fresh, history.EOF))
	if !cell.Has(finding.KilledAtGrace) || !cell.Has(finding.InFlightCut) {
		t.Fatalf("got %q", causes(cell))
	}
	for _, f := range cell.Findings {
		if !strings.Contains(f.Remedy, "do not force its deletion") || len(f.Remedies[0].Patch) > 0 {
			t.Errorf("%s: got %+v", f.ID, f.Remedies)
		}
	}
}

// One pod had only two requests in progress, whose errors came together, as if a limit had cancelled them.
func TestErrorsFromAClosedPoolAreNotTakenForAShutdownLimit(t *testing.T) {
	cell, err := results.ReadCell(filepath.Join("testdata", "checked", "pool-closed.jsonl.zst"))
	must(t, err)
	if got := causes(cell); got != "errors-while-stopping" {
		t.Errorf("got %q", got)
	}
}

// The history is of an nginx that looked its backend's pods up once. Most of its errors came without a call to any pod.
func TestAFrontendThatKeepsDeadAddressesGetsNoOtherCause(t *testing.T) {
	cell, err := results.ReadCell(filepath.Join("testdata", "stale-upstream.jsonl.zst"))
	must(t, err)
	for _, f := range cell.Findings {
		if f.ID != finding.StaleAddresses && f.Failed > 0 {
			t.Errorf("%d requests were put down to %s", f.Failed, f.ID)
		}
	}
	if !cell.Has(finding.StaleAddresses) || cell.Unattributed > cell.Failed/50 {
		t.Errorf("%d of %d failures have no cause", cell.Unattributed, cell.Failed)
	}
}
