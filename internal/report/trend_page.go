package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"kindsoak/results/compare"
	"kindsoak/results/track"
)

//go:embed trend.html
var trendSource string

//go:embed trend.css
var trendStyle template.CSS

var trendTemplate = template.Must(template.New("trend").Parse(trendSource))

type trendPage struct {
	Style          template.CSS
	Headline, Span string
	Regressed      bool
	// Open changes still hold in the latest runs.
	Open, Closed []trendEvent
	Latest       table
	Series       []trendSection
}

type trendEvent struct {
	Section    int
	Cell, Text string
	Kind       track.Status
}

type trendSection struct {
	Title       string
	Status      track.Status
	First, Last string
	Charts      []trendChart
	Runs        table
	Notes       []string
}

// trendChart has the runs evenly spaced from 0 to chartSize, and the figure from chartSize up to 0.
type trendChart struct {
	Title, Latest, Top, Bottom string
	// Line, Norm and the Dots are SVG paths.
	Line, Norm string
	Dots       []trendDots
	Changes    []trendBand
	// Dense is set if there is no room for a large dot for each run.
	Dense bool
}

type trendDots struct {
	Status track.Status
	Path   string
}

// trendBand spans from the run in which a change began to the one that flagged it.
type trendBand struct {
	Kind      track.Status
	X, Width  int
	Tip       string
	Label     string
	LabelLeft bool
}

// Percent returns where the band begins.
func (b trendBand) Percent() float64 { return 100 * float64(b.X) / chartSize }

const (
	chartSize = 1000
	mostDots  = 60
)

// leastSpan keeps noise from filling a chart's height.
var leastSpan = map[track.Unit]float64{track.Seconds: 0.4, track.Share: 0.002}

func writeTrendPage(w io.Writer, t track.Trend, last int) error {
	page := trendPage{Style: pageStyle + trendStyle, Headline: trendHeadline(t), Span: trendSpan(t), Regressed: t.Series[0].Regressed()}
	if len(t.Series) > 1 {
		page.Latest = latestRuns(t)
	}
	sectionOf := map[*track.Point]int{}
	for i, s := range t.Series {
		for _, p := range s.Points {
			sectionOf[p] = i
		}
	}
	changesOf := map[int][]track.Change{}
	for _, c := range t.Changes {
		i := sectionOf[c.Flagged]
		changesOf[i] = append(changesOf[i], c)
		event := trendEvent{Section: i, Cell: seriesTitle(t, t.Series[i]), Text: printable(trendChange(c)), Kind: c.Verdict}
		if c.Open {
			page.Open = append(page.Open, event)
		} else {
			page.Closed = append(page.Closed, event)
		}
	}
	for i, s := range t.Series {
		section := trendSection{
			Title: seriesTitle(t, s), Status: s.Latest().Status, Runs: runsTable(t, s, last), Notes: seriesNotes(s, last),
			First: s.Points[0].Started.UTC().Format(runTime), Last: s.Latest().Started.UTC().Format(runTime),
		}
		if s.Latest().Accepted {
			section.Status = "accepted"
		}
		for _, metric := range t.Metrics {
			if slices.ContainsFunc(s.Points, func(p *track.Point) bool { _, has := p.Values[metric.Name]; return has }) {
				section.Charts = append(section.Charts, chartOfSeries(s, metric, changesOf[i]))
			}
		}
		page.Series = append(page.Series, section)
	}
	var out bytes.Buffer
	if err := trendTemplate.Execute(&out, page); err != nil {
		return err
	}
	_, err := w.Write(out.Bytes())
	return err
}

func rangeOf(s *track.Series, metric track.Metric) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, p := range s.Points {
		if value, has := p.Values[metric.Name]; has {
			low, high = min(low, value), max(high, value)
		}
	}
	if metric.Unit == track.Share || metric.Name == compare.Latency { // These cannot be negative.
		return 0, max(high, leastSpan[metric.Unit])
	}
	room := max(0, leastSpan[metric.Unit]-(high-low)) / 2
	return low - room, high + room
}

// chartOfSeries takes the changes with the latest first.
func chartOfSeries(s *track.Series, metric track.Metric, changes []track.Change) trendChart {
	low, high := rangeOf(s, metric)
	x := func(run int) int {
		if len(s.Points) == 1 {
			return chartSize / 2
		}
		return chartSize * run / (len(s.Points) - 1)
	}
	y := func(value float64) int { return int(chartSize * (high - value) / (high - low)) }
	c := trendChart{
		Title: metric.Title, Latest: trendValue(metric, s.Latest().Values), Dense: len(s.Points) > mostDots,
		Top: trendFigure(metric.Unit, high), Bottom: trendFigure(metric.Unit, low),
	}
	if norm, has := s.Norm()[metric.Name]; has {
		c.Norm = fmt.Sprintf("M0 %dH%d", y(norm), chartSize)
		c.Latest += ", norm " + trendFigure(metric.Unit, norm)
	}
	var line []byte
	dots, pen := map[track.Status][]byte{}, "M"
	for run, p := range s.Points {
		value, has := p.Values[metric.Name]
		if !has {
			value = low // An invalid run is marked on the axis.
		}
		at := strconv.Itoa(x(run)) + " " + strconv.Itoa(y(value))
		if p.Status == track.Invalid || has && (!c.Dense || p.Status != compare.Same) {
			dots[p.Status] = append(dots[p.Status], "M"+at+"h0"...)
		}
		if has {
			line, pen = append(line, pen+at...), "L"
		} else {
			pen = "M"
		}
	}
	c.Line = string(line)
	for _, status := range slices.Sorted(maps.Keys(dots)) {
		c.Dots = append(c.Dots, trendDots{Status: status, Path: string(dots[status])})
	}
	for _, change := range changes {
		if !change.Verdict.IsChange() {
			continue
		}
		from, to := slices.Index(s.Points, change.Began), slices.Index(s.Points, change.Flagged)
		band := trendBand{Kind: change.Verdict, X: x(from), Width: x(to) - x(from), Tip: printable(trendChange(change))}
		if len(c.Changes) == 0 { // More labels would overlap.
			label := fmt.Sprintf("began: run %d %s", from+1, shortCommit(change.Began.Run))
			if change.BeganBy != change.Began {
				label = fmt.Sprintf("began: runs %d to %d", from+1, slices.Index(s.Points, change.BeganBy)+1)
			}
			band.Label, band.LabelLeft = printable(label), band.X > chartSize/2
		}
		c.Changes = append(c.Changes, band)
	}
	return c
}
