package report

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/compare"
	"kindsoak/results/verdict"
)

// checked returns a run of one recorded application.
func checked(t *testing.T, name string) results.Report {
	t.Helper()
	cell, err := results.ReadCell("../../results/testdata/checked/" + name + ".jsonl.zst")
	if err != nil {
		t.Fatal(err)
	}
	return results.Report{Suite: "check", Verdict: cell.Verdict, Cells: []results.Cell{cell}}
}

// words returns what a reader sees of a format.
func words(t *testing.T, format Format, j verdict.Judgement) string {
	t.Helper()
	text := render(t, format, j)
	if format == HTML {
		_, body, _ := strings.Cut(text, "<body>")
		text, _ = shown(t, body)
	}
	return strings.ReplaceAll(text, `\`, "")
}

func inOrderIn(text string, wanted ...string) bool {
	for _, want := range wanted {
		var found bool
		if _, text, found = strings.Cut(text, want); !found {
			return false
		}
	}
	return true
}

func TestEveryFormatOpensWithWhatAPersonNeeds(t *testing.T) {
	j := verdict.OfRun(checked(t, "short-hook"))
	for _, format := range []Format{Text, Markdown, JUnit, JSON, HTML} {
		text := words(t, format, j)
		opening := text[:min(len(text), 1000)]
		if !inOrderIn(opening, "Deployment/web loses requests", "114 of 2582 requests failed", "1.0 s before requests to it ended",
			"a pod stops while requests are still sent to it", "lengthen the preStop hook of container web") {
			t.Errorf("%s opens with:\n%s", format, opening)
		}
		if format != JSON && regexp.MustCompile(`(?i)\bcells?\b`).MatchString(text) {
			t.Errorf("%s speaks of cells", format)
		}
	}
}

func TestAnExpectedLossIsNoBarePass(t *testing.T) {
	j := verdict.OfRun(*recorded(t))
	for _, format := range []Format{Text, Markdown, JUnit, JSON, HTML} {
		if !strings.Contains(words(t, format, j), "no-prestop loses requests, as expected") {
			t.Errorf("%s does not say so", format)
		}
	}
	if strings.Contains(render(t, HTML, j), `<h1 class="pass"`) {
		t.Error("the page's headline is green")
	}
}

func TestAMarginDoesNotHideALossWithAnotherCause(t *testing.T) {
	run := checked(t, "crashes")
	run.Cells = append(run.Cells, recorded(t).Cells[1])
	text := words(t, HTML, verdict.OfRun(run))
	if !inOrderIn(text, "the failures have another cause", "but loses requests") {
		t.Errorf("got %s", text)
	}
}

func TestErrorsComeFirst(t *testing.T) {
	run := recorded(t)
	failing := checked(t, "short-hook").Cells[0]
	warning := failing.Findings[0]
	warning.ID, warning.Level = "keep-alive-cut", results.Warning
	failing.Findings = append([]results.Finding{warning}, failing.Findings...)
	run.Cells, run.Verdict = append(run.Cells, failing), results.Fail
	for _, format := range []Format{Text, Markdown, JUnit, HTML} {
		text := words(t, format, verdict.OfRun(*run))
		if strings.Index(text, "web loses requests") > strings.Index(text, "no-prestop loses") ||
			strings.Index(text, "error stopped-while-routed") > strings.Index(text, "warning keep-alive-cut") {
			t.Errorf("%s:\n%s", format, text)
		}
	}
}

func TestTheHeadlineTellsEachOutcome(t *testing.T) {
	const disturbed = "lost requests only while the machine was overloaded"
	for want, change := range map[string]func(lossy, safe *results.Cell) []results.Cell{
		"PASS: prestop-sleep loses no requests, with 1.5 s to spare": func(_, safe *results.Cell) []results.Cell {
			safe.Margin = &results.Margin{Least: 1.5}
			return []results.Cell{*safe}
		},
		"PASS: prestop-sleep " + disturbed: func(_, safe *results.Cell) []results.Cell {
			safe.Failed, safe.FailedDisturbed, safe.PerFault[0].Disturbed = 3, 3, true
			return []results.Cell{*safe}
		},
		"FAIL: prestop-sleep loses no requests, but is not as expected": func(_, safe *results.Cell) []results.Cell {
			safe.Verdict = results.Fail
			return []results.Cell{*safe}
		},
		"INVALID: no-prestop could not be measured": func(lossy, _ *results.Cell) []results.Cell {
			lossy.Verdict, lossy.Reasons = results.Invalid, []string{"starved"}
			return []results.Cell{*lossy}
		},
		"PASS: no-prestop on 2 versions loses requests, as expected": func(lossy, _ *results.Cell) []results.Cell {
			older := *lossy
			older.Kubernetes = "v1.25.3"
			return []results.Cell{older, *lossy}
		},
		"INVALID: nothing was measured": func(_, _ *results.Cell) []results.Cell { return nil },
	} {
		run := recorded(t)
		run.Cells = change(&run.Cells[0], &run.Cells[1])
		run.Verdict = run.OfShard().Verdict
		if got := headline(verdict.OfRun(*run)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARegressionComesBeforeWhatWasExpected(t *testing.T) {
	run := recorded(t)
	worse := compare.CellComparison{CellID: run.Cells[1].CellID, Verdict: compare.Regressed, Findings: []compare.Finding{
		{ID: "prestop-failed", New: 3, Verdict: compare.Regressed},
	}}
	j := verdict.Of(run, &compare.Comparison{Verdict: compare.Regressed, Cells: []compare.CellComparison{worse}}, false)
	for _, format := range []Format{Text, HTML} {
		if text := words(t, format, j); !inOrderIn(text, "FAIL: prestop-sleep got worse; no-prestop loses",
			"prestop-failed appears", "Fix for prestop-failed", "no-prestop loses requests, as expected") {
			t.Errorf("%s:\n%s", format, text)
		}
	}
}

func TestAWordThatFitsALineIsNotBroken(t *testing.T) {
	want := []string{"exec-readiness-", "    on-", "    termination"}
	if got := wrap("exec-readiness-on-termination", 16); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTablesFitATerminalAndLoseNothing(t *testing.T) {
	run := recorded(t)
	model := run.Cells[0]
	model.Workload, model.Requests, run.Cells = strings.Repeat("long-name-", 6)+"end", 50_000_000, nil
	for minor := 21; minor <= 35; minor++ {
		model.Kubernetes = fmt.Sprintf("v1.%d.10", minor)
		run.Cells = append(run.Cells, model)
	}
	first := baseline.Of(results.Report{Cells: run.Cells[:2]})
	c := compare.Sets(first, first)
	tables := []table{comparisonTable(&c, c.Cells)}
	for _, p := range slices.Concat(figureParts(run.Cells), matrixOf(run.Cells, nil).parts()) {
		tables = append(tables, p.table)
	}
	inked := func(text string) int { return utf8.RuneCountInString(strings.Join(strings.Fields(text), "")) }
	for _, rows := range tables {
		text := rows.text()
		for line := range strings.SplitSeq(text, "\n") {
			if utf8.RuneCountInString(line) > terminalWidth {
				t.Errorf("too wide: %s", line)
			}
		}
		if inked(text) != inked(strings.Join(slices.Concat(rows...), "")) {
			t.Errorf("%q became\n%s", rows, text)
		}
	}
}

func TestThePageDrawsEachStopWithTheRequestsThatItLost(t *testing.T) {
	run := checked(t, "short-hook")
	cell := run.Cells[0]
	stops, err := results.ReadStops(cell.History, []int{1, 2, 3})
	if err != nil {
		t.Fatal(err)
	}
	var drawn, measured []results.Stop
	var lost int
	for _, stop := range stops {
		drawn, lost = append(drawn, stop.Stop), lost+len(stop.Failed)
		if slices.Min(stop.Failed) < stop.Lag+stop.Margin-0.1 || slices.Max(stop.Failed) > stop.Lag+0.1 {
			t.Errorf("%+v has failures outside its gap", stop)
		}
	}
	for _, fault := range cell.PerFault {
		measured = append(measured, fault.Stops...)
	}
	byLag := func(a, b results.Stop) int { return int(1e6 * (a.Lag - b.Lag)) }
	slices.SortFunc(drawn, byLag)
	slices.SortFunc(measured, byLag)
	if !reflect.DeepEqual(drawn, measured) || int64(lost) != cell.Failed {
		t.Errorf("got %v with %d failed; want %v with %d", drawn, lost, measured, cell.Failed)
	}
	if got := strings.Count(render(t, HTML, verdict.OfRun(run)), `<path class="short pale"`); got != len(measured) {
		t.Errorf("%d of %d stops are drawn", got, len(measured))
	}
}
