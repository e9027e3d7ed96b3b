package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kindsoak/results/baseline"
	"kindsoak/results/history"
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
		{"report " + run + " --allow-inconclusive --baseline " + t.TempDir(), ExitCannotTell, "it has no baseline"},
		{"baseline update " + run + " " + run + " --baseline " + stored, ExitUsage, "the same run"},
		{"baseline update " + run + " --baseline " + stored, ExitPass, "smoke_v1.34.3.json"},
		{"compare " + stored + " " + run, ExitCannotTell, "needs about"},
		{"report " + run + " --baseline " + stored, ExitCannotTell, "needs about"},
		{"report " + run + " --allow-inconclusive --baseline " + stored, ExitPass, "warning: a regression is not ruled out"},
		{"compare " + stored + " " + run + " --suite nope", ExitUsage, "they have smoke"},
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

func TestABetterKubernetesIsNoRegression(t *testing.T) {
	const line = "compare ../../results/baselines --suite versions --versions "
	code, stdout, _ := command(t, strings.Fields(line+"1.25,1.34")...)
	if code != ExitPass || strings.Count(stdout, "\n") > 25 || strings.Contains(stdout, "regressed") {
		t.Errorf("exit %d\n%s", code, stdout)
	}
	for _, says := range []string{"6.02% → 0.00%", "#113363", "#124063", "#115835", "unchanged: readiness-on-termination"} {
		expect(t, line+"1.25,1.34", ExitPass, says)
	}
	expect(t, line+"1.25,1.34 --verbose", ExitPass, "not-counted")
	expect(t, line+"1.34,1.25", ExitFail, "What changed\n  lone-replica got worse")
}

func expect(t *testing.T, line string, code ExitCode, says string) {
	t.Helper()
	got, stdout, stderr := command(t, strings.Fields(line)...)
	if got != code || !strings.Contains(stdout+stderr, says) {
		t.Errorf("%s: exit %d\n%s%s", line, got, stdout, stderr)
	}
}

// altered returns a copy of a recorded run with another description.
func altered(t *testing.T, change func(*history.Run)) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(recorded+"smoke")); err != nil {
		t.Fatal(err)
	}
	run, err := history.ReadRun(dir)
	if err != nil {
		t.Fatal(err)
	}
	change(&run)
	if err := history.WriteRun(dir, run); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAReportUsesTheGateOfItsRun(t *testing.T) {
	stored := filepath.Join(t.TempDir(), "baselines")
	dir := altered(t, func(run *history.Run) {
		run.Gate = []string{"--baseline", stored, "--allow-inconclusive", "true"}
	})
	expect(t, "report "+dir, ExitUsage, "was compared with the baseline "+stored)
	expect(t, "report "+dir+" --baseline=", ExitPass, "PASS")
	expect(t, "baseline update "+dir+" --baseline "+stored, ExitPass, "wrote")
	expect(t, "report "+dir, ExitPass, "a regression is not ruled out")
	expect(t, "report "+dir+" --allow-inconclusive=false", ExitCannotTell, "needs about")
}

func TestACellThatHasGoneIsOnlyNotedByARunsOwnGate(t *testing.T) {
	stored := filepath.Join(t.TempDir(), "baselines")
	expect(t, "baseline update "+recorded+"smoke --baseline "+stored, ExitPass, "wrote")
	dir := altered(t, func(run *history.Run) { run.Cells = run.Cells[:1] })
	const gone = `<error message="prestop-sleep was not compared: it is gone`
	expect(t, "compare "+stored+" "+dir+" --format junit", ExitCannotTell, gone)
	expect(t, "report "+dir+" --allow-inconclusive --baseline "+stored, ExitPass, "is only on the old side")
}

func TestVersionsAreComparedThoughOneSkipsACell(t *testing.T) {
	comparedCell := regexp.MustCompile(`(?m)^[a-z-]+ +\d+ faults +\d+ faults `)
	for _, stored := range []string{"../../results/baselines", recorded + "random-baselines"} {
		for _, versions := range []string{"1.25,1.34", "1.34,1.25"} {
			_, stdout, _ := command(t, "compare", stored, "--suite", "default", "--versions", versions, "--verbose")
			if strings.Contains(stdout, "conditions differ") || len(comparedCell.FindAllString(stdout, -1)) != 6 {
				t.Errorf("got %s", stdout)
			}
		}
	}
}

func TestOneShardPrunesNoOthersCells(t *testing.T) {
	stored := " --baseline " + filepath.Join(t.TempDir(), "baseline.json")
	shard := func(number int) string {
		return altered(t, func(run *history.Run) {
			run.Shard, run.Shards, run.Cells = number, 2, run.Cells[number-1:number]
		})
	}
	expect(t, "baseline update "+recorded+"smoke"+stored, ExitPass, "wrote")
	expect(t, "baseline update --prune "+shard(1)+stored, ExitPass, "--prune is ignored: shard 2/2")
	sets, err := baseline.Read(strings.Fields(stored)[1])
	if err != nil || len(sets[0].Cells) != 2 {
		t.Errorf("got %+v, %v", sets, err)
	}
}
