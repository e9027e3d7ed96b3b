package cli

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

func TestARunAgainstItsOwnBaseline(t *testing.T) {
	run, stored := recorded+"smoke", filepath.Join(t.TempDir(), "baselines")
	for _, step := range []struct {
		line string
		code ExitCode
		says string
	}{
		{"report " + run + " --baseline " + stored, ExitUsage, "no such file"},
		{"report " + run + " --baseline " + t.TempDir(), ExitCannotTell, "it has no baseline"},
		{"baseline update " + run + " " + run + " --baseline " + stored, ExitUsage, "the same run"},
		{"baseline update " + run + " --baseline " + stored, ExitPass, "smoke_v1.34.3.json"},
		{"compare " + stored + " " + run, ExitCannotTell, "needs about"},
		{"report " + run + " --baseline " + stored, ExitCannotTell, "needs about"},
		{"report " + run + " --allow-inconclusive --baseline " + stored, ExitPass, "warning: a regression is not ruled out"},
		{"compare " + run, ExitUsage, "--versions A,B"},
		{"compare " + run + " --versions 1.21,1.34", ExitUsage, "which has v1.34.3"},
	} {
		if code, stdout, stderr := command(t, strings.Fields(step.line)...); code != step.code || !strings.Contains(stdout+stderr, step.says) {
			t.Errorf("%s: exit %d\n%s%s", step.line, code, stdout, stderr)
		}
	}
}

func TestTheMeasuredVersionsCompareAsKnown(t *testing.T) {
	for versions, want := range map[string][]string{
		"1.21,1.22": {"regressed", "readiness-on-termination probes-stop-on-termination regressed", "prestop-and-grace grace-overrun regressed"},
		"1.25,1.34": {"lone-replica no-ready-endpoints improved", "force-delete grace-overrun improved"},
	} {
		_, stdout, stderr := command(t, "compare", "../../results/baselines", "--suite", "versions", "--versions", versions, "--format", "json")
		var got struct {
			Verdict string
			Cells   []struct {
				Workload string
				Findings []struct{ ID, Verdict string }
			}
		}
		if err := json.Unmarshal([]byte(stdout), &got); err != nil {
			t.Fatal(err, stderr)
		}
		said := map[string]bool{got.Verdict: true}
		for _, cell := range got.Cells {
			for _, finding := range cell.Findings {
				said[cell.Workload+" "+finding.ID+" "+finding.Verdict] = true
			}
		}
		for _, line := range want {
			if !said[line] {
				t.Errorf("%s: no %q among %v", versions, line, said)
			}
		}
	}
}
