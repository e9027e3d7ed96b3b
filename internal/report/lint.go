package report

import (
	"fmt"
	"io"
	"strings"

	"kindsoak/internal/app/lint"
	"kindsoak/internal/app/manifest"
	"kindsoak/results"
	"kindsoak/results/history"
)

// Lint renders what manifests show.
func Lint(w io.Writer, format Format, r lint.Report) error {
	if format == JSON {
		return writeJSON(w, r)
	}
	var notes []note
	var levels []results.Level
	checks := &junitSuite{Name: "kindsoak.lint"}
	add := func(verdict results.Verdict, level results.Level, title, remedy string) {
		notes, levels = append(notes, note{title, []string{"remedy: " + remedy}}), append(levels, level)
		checks.add(history.CellID{}, verdict, title, "remedy: "+remedy)
	}
	for _, p := range r.Problems {
		verdict, level := map[manifest.Severity]results.Verdict{manifest.Unreadable: results.Invalid, manifest.Wrong: results.Fail}[p.Severity], results.Error
		if p.Severity == manifest.Doubtful {
			verdict, level = results.Pass, results.Warning
		}
		add(verdict, level, fmt.Sprintf("%s: %s: %s", p.Place, level, p.Text), p.Remedy)
	}
	for _, f := range r.Findings {
		verdict := map[results.Level]results.Verdict{results.Error: results.Fail, results.Warning: results.Pass}[f.Level]
		add(verdict, f.Level, fmt.Sprintf("%s: %s %s: %s", f.Evidence[0].Place, f.Level, f.ID, f.Evidence[0].Text), f.Remedy)
	}
	d := document{verdict: fmt.Sprintf("%s: nothing found; workloads examined: %d", strings.ToUpper(string(r.Verdict)), r.Workloads)}
	if len(notes) > 0 {
		d.parts, d.verdict = []part{{notes: notes}}, strings.Replace(d.verdict, "nothing found", tally(levels), 1)
	} else {
		checks.add(history.CellID{}, results.Pass, d.verdict, "")
	}
	if format == JUnit {
		return writeSuites(w, checks)
	}
	return d.write(w, format)
}
