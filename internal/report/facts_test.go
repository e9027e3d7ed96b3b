package report

import (
	"strings"
	"testing"
	"time"

	"kindsoak/internal/finding"
	"kindsoak/results"
	"kindsoak/results/history"
	"kindsoak/results/verdict"
)

func wantInEveryFormat(t *testing.T, run results.Report, wanted ...string) {
	t.Helper()
	for _, format := range []Format{Text, Markdown, HTML, JUnit, JSON, SARIF, GitHub} {
		if text := words(t, format, verdict.OfRun(run)); !inOrderIn(text, wanted...) {
			t.Errorf("%s lacks some of %q:\n%.3000s", format, wanted, text)
		}
	}
}

func TestBlockedDestinationsAreListedWithTheFlag(t *testing.T) {
	run := checked(t, "short-hook")
	run.Cells[0].BlockedEgress = []string{"db.example.com:5432 (tcp)", "192.0.2.1:53 (udp)"}
	wantInEveryFormat(t, run, "db.example.com:5432 (tcp), 192.0.2.1:53 (udp)", "--allow-egress")
}

func TestEveryOtherWorkloadThatFailedIsShownOnce(t *testing.T) {
	failures := []string{"Job/migrate failed: exited with code 3", "Deployment/worker failed: no queue"}
	cell := results.Cell{
		Application: "Deployment/web", Verdict: results.Fail, Broken: true,
		Reasons: append([]string{"its pods never became ready"}, failures...),
		Findings: []results.Finding{{
			ID: finding.OtherWorkloadFailed, Level: results.Error, Faults: []int{0},
			Evidence: []results.Evidence{{Text: failures[0]}, {Text: failures[1]}},
		}},
	}
	run := results.Report{Verdict: results.Fail, Cells: []results.Cell{cell}}
	wantInEveryFormat(t, run, failures...)
	wantInEveryFormat(t, run, "its pods never became ready")
	text := render(t, Text, verdict.OfRun(run))
	if strings.Count(text, failures[0]) != 1 || strings.Contains(text, "0 faults") || strings.Contains(text, "no requests") {
		t.Errorf("got %s", text)
	}
}

func TestARemedyThatTwoFindingsShareIsGivenOnce(t *testing.T) {
	run := checked(t, "short-hook")
	first := run.Cells[0].Findings[0]
	second := first
	second.ID = finding.KilledAtGrace
	run.Cells[0].Findings = []results.Finding{first, second}
	if text := words(t, Text, verdict.OfRun(run)); strings.Count(text, first.Remedy) != 1 ||
		!strings.Contains(text, "fix: the same as for "+string(first.ID)) {
		t.Errorf("got %s", text)
	}
}

func TestAPublishedLagIsKeptApartFromWhatWasMeasured(t *testing.T) {
	run := recorded(t)
	run.Cells = run.Cells[1:]
	cell := &run.Cells[0]
	cell.Margin = &results.Margin{Least: 74, Median: 74, Published: new(results.Seconds(5))}
	cell.PublishedLag = &history.PublishedLag{Lag: history.MicrosOf(70 * time.Second), Route: "AWS ALB", Source: "a manual"}
	for _, format := range []Format{Text, Markdown, HTML, JSON} {
		if text := words(t, format, verdict.OfRun(*run)); !inOrderIn(text, "with 5.0 s to spare behind AWS ALB",
			"at least 74.0 s after requests to it ended", "not measured, and is a published figure, from a manual") {
			t.Errorf("%s:\n%.2000s", format, text)
		}
	}
}

func TestAReportSaysEachThingOnce(t *testing.T) {
	run := checked(t, "short-hook")
	for _, format := range []Format{Text, HTML} {
		text := words(t, format, verdict.OfRun(run))
		for _, fact := range []string{
			run.Cells[0].Findings[0].Remedy, "error stopped-while-routed", "114 of 2582", "(median ", "any common route",
		} {
			if count := strings.Count(text, fact); count != 1 {
				t.Errorf("%s has %q %d times", format, fact, count)
			}
		}
	}
}

func TestAnUnmetExpectationIsShownBesideAnError(t *testing.T) {
	run := checked(t, "short-hook")
	const reason = "expected the finding prestop-failed, which was not made"
	run.Cells[0].Reasons = append(run.Cells[0].Reasons, reason)
	wantInEveryFormat(t, run, reason)
}
