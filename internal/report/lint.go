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
		verdict, level := results.Fail, results.Error
		switch p.Severity {
		case manifest.Unreadable:
			verdict = results.Invalid
		case manifest.Doubtful:
			verdict, level = results.Pass, results.Warning
		}
		add(verdict, level, fmt.Sprintf("%s: %s: %s", p.Place, level, p.Text), p.Remedy)
	}
	for _, f := range r.Findings {
		verdict := results.Pass
		if f.Level == results.Error {
			verdict = results.Fail
		}
		first := f.Evidence[0]
		add(verdict, f.Level, fmt.Sprintf("%s: %s %s: %s", first.Place, f.Level, f.ID, first.Text), f.Remedy)
	}
	found := "nothing found"
	var d document
	if len(notes) > 0 {
		d.parts, found = []part{{notes: notes}}, tally(levels)
	}
	d.verdict = fmt.Sprintf("%s: %s; workloads examined: %d", strings.ToUpper(string(r.Verdict)), found, r.Workloads)
	switch {
	case r.Workloads == 0 && !r.Unreadable:
		d.verdict += " (give the manifests that hold a Deployment, StatefulSet, DaemonSet or Pod)"
		checks.add(history.CellID{}, results.Invalid, d.verdict, "")
	case len(notes) == 0:
		checks.add(history.CellID{}, results.Pass, d.verdict, "")
	}
	if format == JUnit {
		return writeSuites(w, checks)
	}
	return d.write(w, format)
}
