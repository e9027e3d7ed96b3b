package report

import (
	"strings"
	"testing"

	"kindsoak/results"
	"kindsoak/results/history"
	"kindsoak/results/verdict"
)

func TestMarginsAndGapsAreShownInEachFormat(t *testing.T) {
	run := recorded(t)
	early, safe := &run.Cells[0], &run.Cells[1]
	early.Kubernetes, early.Margin = "v1.25.3", &results.Margin{Least: -0.31, Median: -0.2, Bound: true}
	safe.Margin, safe.NotTested = &results.Margin{Least: 1.02, Median: 1.1}, []string{"the sidecar"}
	safe.PerFault[0].Timing, safe.PerFault[0].Margin = history.Worst, new(results.Seconds(1.02))
	safe.PerFault[0].Stops = []results.Stop{{Margin: 1.02, Worst: true}, {Margin: 1.18, Worst: true}}
	safe.PerFault[1].Timing, safe.PerFault[1].Missed = history.Worst, true
	safe.PerFault[1].Stops = nil
	early.PerFault[0].Disturbed = true
	everywhere := []string{
		"a pod stopped serving at least 0.3 s before requests to it ended", "only a bound", "at random moments",
		"each pod kept serving for at least 1.0 s after requests to it ended (median 1.1 s, of 2 pods stopped at the worst moment)",
		"1 of the 2 faults meant for the worst moment missed it", "the sidecar", "left out of the verdict",
	}
	for format, own := range map[Format][]string{
		Text:     {"MARGIN", "≤-0.31 s", "Least margin, by version"},
		Markdown: {"MARGIN", "≤-0.31 s", "Least margin, by version"},
		JUnit:    {"MARGIN", "≤-0.31 s"},
		HTML:     {"at the worst moment, margin 1.02 s", "meant for the worst moment, but missed it", ">at least 0.3 s too soon<"},
	} {
		text := strings.ReplaceAll(render(t, format, verdict.OfRun(*run)), `\`, "")
		for _, want := range append(own, everywhere...) {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
}
