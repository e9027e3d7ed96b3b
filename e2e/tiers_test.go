package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kindsoak/internal/manifest"
	runner "kindsoak/internal/run"
	"kindsoak/internal/suite"
	"kindsoak/results"
)

// tiers returns the manifests of two services, with some words changed.
func tiers(t *testing.T, oldAndNew ...string) *manifest.Set {
	t.Helper()
	data, err := os.ReadFile("testdata/tiers.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.NewReplacer(oldAndNew...).Replace(string(data))
	return manifest.Read([]manifest.Source{{Name: "tiers.yaml", Data: []byte(text)}})
}

func checkTiers(t *testing.T, subject suite.Manifests, settings ...suite.Setting) results.Cell {
	t.Helper()
	needsCluster(t)
	buildExample(t, "shop")
	s, err := suite.Of(subject, settings)
	if err != nil {
		t.Fatal(err)
	}
	out := filepath.Join(t.TempDir(), "run")
	options := Options{Suite: "check", Kubernetes: []string{*versionFlag}, Seed: *seedFlag, Faults: 1, Out: out, Progress: os.Stderr}
	plan, err := runner.NewPlan(options, s, []string{"check"})
	if err == nil {
		err = provider.Run(t.Context(), &Plan{plan})
	}
	if err != nil {
		t.Fatal(err)
	}
	judged, err := results.ReadRun(out)
	if err != nil {
		t.Fatal(err)
	}
	return judged.Cells[0]
}

func TestAFrontendsLossIsTiedToItsBackend(t *testing.T) {
	redeploys, err := suite.ParseSetting("faults.mix={redeploy: 1}")
	if err != nil {
		t.Fatal(err)
	}
	cell := checkTiers(t, suite.Manifests{Set: tiers(t)}, suite.Text("select.workload", "back"),
		suite.Text("select.service", "front"), redeploys)
	blamesBack := func(f results.Finding) bool { return f.Failed > 0 && strings.HasPrefix(f.Evidence[0].Pod, "back-") }
	if cell.Verdict != results.Fail || !slices.ContainsFunc(cell.Findings, blamesBack) {
		t.Errorf("got %s %q, with %+v", cell.Verdict, cell.Reasons, cell.Findings)
	}
}

func TestARenamedPortShowsOnlyInAChangeOfRelease(t *testing.T) {
	cell := checkTiers(t, suite.Manifests{Set: tiers(t, "pages", "web"), Old: tiers(t)}, suite.Text("select.workload", "front"))
	namesIt := func(f results.Finding) bool { return f.Failed > 0 && strings.Contains(f.Remedy, "named targetPort") }
	if cell.Verdict != results.Fail || !slices.ContainsFunc(cell.Findings, namesIt) {
		t.Errorf("got %s %q, with %+v", cell.Verdict, cell.Reasons, cell.Findings)
	}
}
