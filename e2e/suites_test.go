package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"kindsoak/internal/report"
	"kindsoak/results"
	"kindsoak/results/history"
	"kindsoak/results/verdict"
)

// planned returns a plan for the test's version and seed, and the directory that it will write.
func planned(t *testing.T, options Options) (*Plan, string) {
	t.Helper()
	options.Kubernetes, options.Seed = []string{*versionFlag}, *seedFlag
	options.Out, options.Progress = filepath.Join(t.TempDir(), "run"), os.Stderr
	plan, err := NewPlan(options)
	if err != nil {
		t.Fatal(err)
	}
	return plan, options.Out
}

// suiteFeature runs a suite, and has an assessment for each cell, which must also pass check.
func suiteFeature(t *testing.T, suite string, check func(*testing.T, results.Cell)) features.Feature {
	t.Helper()
	plan, out := planned(t, Options{Suite: suite})
	var judged results.Report
	feature := features.New(suite).Setup(func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		err := provider.Run(ctx, plan)
		if err == nil {
			judged, err = results.ReadRun(out)
		}
		if err == nil {
			err = report.Write(t.Output(), report.Text, verdict.OfRun(judged))
		}
		if err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(judged.Cells, func(cell results.Cell) bool { return cell.Verdict != results.Skipped }) {
			t.Fatal("every cell was skipped, so nothing was tested")
		}
		return ctx
	})
	for i, id := range plan.Cells() {
		feature.Assess(id.String(), func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			if cell := judged.Cells[i]; cell.Verdict == results.Pass {
				check(t, cell)
			} else if cell.Verdict != results.Skipped {
				t.Errorf("%s: %s", cell.Verdict, strings.Join(cell.Reasons, "; "))
			}
			return ctx
		})
	}
	return feature.Feature()
}

func buildExample(t *testing.T, name string) {
	t.Helper()
	if said, err := exec.CommandContext(t.Context(), "../examples/images.sh", name).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
}

func TestSuites(t *testing.T) {
	needsCluster(t)
	for suite := range strings.SplitSeq(*suiteFlag, ",") {
		environment.Test(t, suiteFeature(t, suite, func(t *testing.T, cell results.Cell) {
			if cell.Terminate() == nil && len(cell.Findings) == 0 {
				t.Error("no pod was seen to stop, and no finding says why")
			}
		}))
	}
}

func TestOnlyWhatAFaultCausedIsAttributed(t *testing.T) {
	needsCluster(t)
	environment.Test(t, suiteFeature(t, "testdata/routes.yaml", func(t *testing.T, cell results.Cell) {
		var injected int64
		if cell.Workload == "unrelated-errors" { // Elsewhere a 500 is Traefik's, for a gRPC call that a stopping pod cut.
			injected = cell.Modes[history.NewConnections].Outcomes["http-500"] + cell.Modes[history.ReusedConnections].Outcomes["http-500"]
		}
		if cell.Unattributed != injected {
			t.Errorf("%d of %d failed requests are unattributed, and %d were injected", cell.Unattributed, cell.Failed, injected)
		}
		// A proxy that gave each stream a server of its own could spare new connections all loss.
		const enoughToShare = 40
		if onNew := cell.Modes[history.NewConnections].Failed; cell.Failed >= enoughToShare && onNew < cell.Failed/5 {
			t.Errorf("only %d of %d failed requests were on new connections", onNew, cell.Failed)
		}
	}))
}

func TestAUsersOwnStatefulSet(t *testing.T) {
	needsCluster(t)
	buildExample(t, "httpd")
	environment.Test(t, suiteFeature(t, "testdata/manifests.yaml", func(t *testing.T, cell results.Cell) {
		if len(cell.Faults) != 3 || cell.Terminate() == nil || cell.Routing.Shortfall == 0 {
			t.Errorf("got the faults %v, and %+v", cell.Faults, cell.Routing)
		}
	}))
}

func TestEachAcknowledgedWriteIsReadBackOrLost(t *testing.T) {
	needsCluster(t)
	buildExample(t, "orders")
	environment.Test(t, suiteFeature(t, "testdata/journeys.yaml", func(t *testing.T, cell results.Cell) {
		ledger, loses := cell.Ledger, cell.Workload == "acknowledges-first"
		if ledger.Verified == 0 || ledger.Verified+ledger.Lost != ledger.Acknowledged || loses != (ledger.Lost > 0) {
			t.Errorf("got %+v", ledger)
		}
	}))
}

func TestAnInterruptedDrainLeavesAReportAndNoCordon(t *testing.T) {
	needsCluster(t)
	plan, out := planned(t, Options{Suite: "pitfalls", Workloads: []string{"budget-blocks-drain"}})
	environment.Test(t, features.New("interrupt").Assess("during a drain", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
		cordoned := func(ctx context.Context) (bool, error) {
			var nodes corev1.NodeList
			err := config.Client().Resources().List(ctx, &nodes)
			return slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return node.Spec.Unschedulable }), err
		}
		running, interrupt := context.WithCancel(ctx)
		ended := make(chan error)
		go func() { ended <- provider.Run(running, plan) }()
		waitErr := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, 2*time.Minute, false, cordoned)
		interrupt()
		if err := <-ended; waitErr != nil || !errors.Is(err, context.Canceled) {
			t.Fatalf("waiting for the drain: %v; the run: %v", waitErr, err)
		}
		if still, err := cordoned(ctx); still || err != nil {
			t.Errorf("a node is still cordoned: %v", err)
		}
		judged, err := results.ReadRun(out)
		if err != nil || judged.Verdict != results.Invalid || !judged.Cells[0].Incomplete || judged.Cells[0].Requests == 0 {
			t.Errorf("got %+v, %v", judged, err)
		}
		return ctx
	}).Feature())
}
