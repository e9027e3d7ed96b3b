package report

import (
	"strings"
	"testing"

	"kindsoak/internal/verdict"
)

func TestAVerdictBeginsWithWhatItCovers(t *testing.T) {
	run := recorded(t)
	run.Cells[0].NotTested = []string{"Deployment/api: it ran, but was not disrupted"}
	text := render(t, Text, verdict.Of(run, nil, false))
	first := strings.Join(strings.Split(text, "\n")[:6], "\n")
	for _, want := range []string{
		"application: no-prestop, prestop-sleep", "request: GET /", "route: service", "delete", "at random moments",
	} {
		if !strings.Contains(first, want) {
			t.Errorf("no %q in:\n%s", want, first)
		}
	}
	if !strings.Contains(text, "1 thing was not tested") || !strings.Contains(text, run.Cells[0].NotTested[0]) {
		t.Errorf("got:\n%s", text)
	}
}
