package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"kindsoak/results/compare"
	"kindsoak/results/track"
)

// Trend renders tracked runs as text, Markdown, JSON or HTML. Its tables have the last runs of each cell, or all if
// last is 0. Charts and JSON always have all.
func Trend(w io.Writer, format Format, t track.Trend, last int) error {
	switch format {
	case JSON:
		return writeJSON(w, t)
	case HTML:
		return writeTrendPage(w, t, last)
	}
	d := document{headline: trendHeadline(t), verdict: trendSpan(t)}
	if len(t.Changes) > 0 {
		var lines []string
		for _, change := range t.Changes {
			lines = append(lines, trendChangeLine(t, change))
		}
		d.parts = append(d.parts, part{title: "Changes, the latest first", notes: notesOf(lines)})
	}
	if len(t.Series) > 1 {
		d.parts = append(d.parts, part{title: "The latest run, and the norm in brackets", table: latestRuns(t)})
	}
	for _, s := range t.Series {
		d.parts = append(d.parts, part{title: seriesTitle(t, s), table: runsTable(t, s, last), notes: notesOf(seriesNotes(s, last))})
	}
	return d.write(w, format)
}

func trendHeadline(t track.Trend) string {
	var regressed []string
	current, unknown, failed := 0, 0, 0
	for _, s := range t.Series {
		if s.Superseded {
			continue
		}
		current++
		switch latest := s.Latest(); {
		case s.Regressed():
			regressed = append(regressed, seriesTitle(t, s))
		case !latest.Accepted && (latest.Status == track.Invalid || latest.Status == compare.Inconclusive):
			unknown++
		case latest.Failed:
			failed++
		}
	}
	line := "No cell regressed in its latest run"
	switch {
	case len(regressed) == 1:
		line = regressed[0] + " regressed in its latest run"
	case len(regressed) > 1:
		line = fmt.Sprintf("%d of %d cells regressed in their latest runs", len(regressed), current)
	case unknown > 0:
		line = "No regression is shown"
	}
	if failed > 0 {
		line += fmt.Sprintf("; failed without regressing: %d of %d cells", failed, current)
	}
	if unknown > 0 {
		line += fmt.Sprintf("; invalid or inconclusive: %d of %d cells", unknown, current)
	}
	return line
}

const runTime = "2006-01-02 15:04"

func trendSpan(t track.Trend) string {
	return fmt.Sprintf("Tracked runs: %d, from %s to %s UTC", t.Runs, t.From.UTC().Format(runTime), t.To.UTC().Format(runTime))
}

func seriesTitle(t track.Trend, s *track.Series) string {
	title := inSuite(t, s.Suite, s.String())
	if s.Superseded {
		title += " (an earlier experiment)"
	}
	return printable(title)
}

// inSuite names the suite only where there are several.
func inSuite(t track.Trend, suite, cell string) string {
	if slices.ContainsFunc(t.Series, func(s *track.Series) bool { return s.Suite != suite }) {
		return suite + ": " + cell
	}
	return cell
}

func shortCommit(run track.Run) string { return run.Commit[:min(len(run.Commit), 10)] }

func runName(run track.Run) string {
	if run.Commit == "" {
		return fmt.Sprintf("%s (seed %d)", run.Started.UTC().Format(runTime), run.Seed)
	}
	return fmt.Sprintf("%s (commit %s, seed %d)", run.Started.UTC().Format(runTime), shortCommit(run), run.Seed)
}

func trendChangeLine(t track.Trend, c track.Change) string {
	return inSuite(t, c.Suite, c.String()) + " " + trendChange(c)
}

// trendChange completes a sentence that begins with a cell's name.
func trendChange(c track.Change) string {
	if c.Verdict == track.Recovered {
		return "was back at its norm in the run of " + runName(c.Flagged.Run)
	}
	line := whatChanged(compare.CellComparison{Verdict: c.Verdict, Metrics: c.Metrics, Findings: c.Findings})
	if c.Began == c.Flagged {
		return fmt.Sprintf("%s. It began in the run of %s", line, runName(c.Began.Run))
	}
	began := "in the run of " + runName(c.Began.Run)
	if c.BeganBy != c.Began {
		began = fmt.Sprintf("in one of the runs from %s to %s", runName(c.Began.Run), runName(c.BeganBy.Run))
	}
	return fmt.Sprintf("%s. It most likely began %s, and was flagged in the run of %s", line, began, runName(c.Flagged.Run))
}

func trendFigure(unit track.Unit, value float64) string {
	if unit == track.Share {
		return fmt.Sprintf("%.2f%%", 100*value)
	}
	return fmt.Sprintf("%.2f s", value)
}

func trendValue(metric track.Metric, values track.Values) string {
	if value, has := values[metric.Name]; has {
		return trendFigure(metric.Unit, value)
	}
	return "-"
}

func metricHeadings(t track.Trend) (headings []string) {
	for _, metric := range t.Metrics {
		headings = append(headings, strings.ToUpper(metric.Title))
	}
	return headings
}

func statusOf(p *track.Point) string {
	words := []string{string(p.Status)}
	if p.Failed {
		words = append(words, "failed")
	}
	if p.Accepted {
		words = append(words, "accepted")
	} else if p.InNorm {
		words = append(words, "norm")
	}
	return strings.Join(words, ", ")
}

func latestRuns(t track.Trend) table {
	rows := table{slices.Concat([]string{"CELL", "RUNS"}, metricHeadings(t), []string{"STATUS"})}
	for _, s := range t.Series {
		if s.Superseded {
			continue
		}
		row, norm := []string{seriesTitle(t, s), fmt.Sprint(len(s.Points))}, s.Norm()
		for _, metric := range t.Metrics {
			row = append(row, fmt.Sprintf("%s (%s)", trendValue(metric, s.Latest().Values), trendValue(metric, norm)))
		}
		rows = append(rows, append(row, statusOf(s.Latest())))
	}
	return rows
}

// hiddenRuns returns how many of a cell's runs its table leaves out.
func hiddenRuns(s *track.Series, last int) int {
	return max(0, len(s.Points)-cmp.Or(last, len(s.Points)))
}

func runsTable(t track.Trend, s *track.Series, last int) table {
	rows := table{slices.Concat([]string{"RUN", "STARTED"}, metricHeadings(t), []string{"STATUS", "COMMIT", "SEED"})}
	first := hiddenRuns(s, last)
	for i, p := range s.Points[first:] {
		row := []string{fmt.Sprint(first + i + 1), p.Started.UTC().Format(runTime)}
		for _, metric := range t.Metrics {
			row = append(row, trendValue(metric, p.Values))
		}
		status := statusOf(p)
		for _, c := range t.Changes {
			from := slices.Index(s.Points, c.Began)
			switch {
			case from < 0 || !c.Verdict.IsChange():
			case c.Began == p && c.BeganBy == p:
				status += ", change began"
			case from <= first+i && first+i <= slices.Index(s.Points, c.BeganBy):
				status += ", change may have begun"
			}
		}
		rows = append(rows, append(row, status, shortCommit(p.Run), fmt.Sprint(p.Seed)))
	}
	return rows.withoutBlankColumns()
}

func seriesNotes(s *track.Series, last int) (notes []string) {
	if len(s.Differences) > 0 {
		notes = append(notes, "It differs from the experiment before it: "+strings.Join(s.Differences, ", "))
	}
	if reason := s.Latest().Reason; reason != "" {
		notes = append(notes, "The latest run is invalid: "+reason)
	}
	if hidden := hiddenRuns(s, last); hidden > 0 {
		notes = append(notes, fmt.Sprintf("Earlier runs left out of the table: %d; --last 0 lists all", hidden))
	}
	return notes
}

// Tracked says what a tracked run has started, and where each change that it is the first to show began.
func Tracked(r track.Result, dir string, added bool) string {
	var out strings.Builder
	var fresh []string
	for _, start := range r.Starts {
		if fresh = append(fresh, start.String()); len(start.Differences) > 0 {
			fresh[len(fresh)-1] += " (a new experiment: " + strings.Join(start.Differences, ", ") + ")"
		}
	}
	if len(fresh) > 0 {
		verb := "Recorded a start"
		if !added {
			verb = "This run is a start"
		}
		const line = "%s in %s, with no earlier run to compare: %s"
		out.WriteString(printable(fmt.Sprintf(line, verb, dir, strings.Join(fresh, ", "))) + "\n")
	}
	for _, change := range r.Changes {
		out.WriteString(printable(change.String()+" "+trendChange(change)) + "\n")
	}
	if r.Comparison != nil && r.Comparison.Verdict == compare.Regressed {
		out.WriteString(printable("If the change is intended, `kindsoak baseline accept "+dir+"` makes this run the norm") + "\n")
	}
	if out.Len() > 0 {
		out.WriteString("\n")
	}
	return out.String()
}

// Accepted lists the runs that have become the norm.
func Accepted(accepted []*track.Series) string {
	var out strings.Builder
	for _, s := range accepted {
		latest := s.Latest()
		const line = "%s: %s: the norm is now the run of %s, which was: %s"
		out.WriteString(printable(fmt.Sprintf(line, s.Suite, s.CellID, runName(latest.Run), latest.Status)) + "\n")
	}
	return out.String()
}

// Problem renders, as text or Markdown, why a part of a night could not be judged.
func Problem(w io.Writer, format Format, problem error) error {
	return document{verdict: "INVALID: " + problem.Error()}.write(w, format)
}
