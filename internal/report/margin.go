package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"kindsoak/internal/base/plural"
	"kindsoak/results"
	"kindsoak/results/history"
)

func marginFigure(margin results.Seconds, bound bool) string {
	if bound {
		return "≤" + seconds(&margin)
	}
	return seconds(&margin)
}

func leastMargin(cell results.Cell) string {
	if cell.Margin == nil {
		return "-"
	}
	return marginFigure(cell.Margin.Least, cell.Margin.Bound)
}

func marginWords(margin results.Seconds, bound bool) string {
	length := roughly(math.Abs(float64(margin)))
	switch {
	case margin < 0 && bound:
		return "at least " + length + " too soon"
	case margin < 0:
		return length + " too soon"
	case bound:
		return "at most " + length + " to spare"
	}
	return length + " to spare"
}

func marginNote(cell results.Cell) string {
	m := cell.Margin
	var sentence string
	switch {
	case m.Least < 0 && m.Bound:
		sentence = "a pod stopped serving at least %s before requests to it ended"
	case m.Least < 0:
		sentence = "a pod stopped serving %s before requests to it ended"
	case m.Bound:
		sentence = "a pod kept serving for at most %s after requests to it ended"
	default:
		sentence = "each pod kept serving for at least %s after requests to it ended"
	}
	text := fmt.Sprintf(sentence, roughly(math.Abs(float64(m.Least))))
	text += fmt.Sprintf(" (median %s, of %s)", roughly(float64(m.Median)), medianSample(cell))
	if m.Bound {
		text += "; this is only a bound, because the moment when a pod stopped, or left the route, was not observed"
	}
	if lostDespiteMargin(cell) {
		text += ", so the failures have another cause"
	}
	return text
}

func hasPublishedMargin(cell results.Cell) bool {
	return cell.Margin != nil && cell.Margin.Published != nil
}

// publishedMarginNote keeps the lag that was not measured apart from the margin that was.
func publishedMarginNote(cell results.Cell) string {
	lag := cell.PublishedLag
	return fmt.Sprintf("%s, given a lag of %s; that lag was not measured, and is %s", publishedMarginWords(cell), lag.Lag, lag.Origin())
}

func publishedMarginWords(cell results.Cell) string {
	return marginWords(*cell.Margin.Published, cell.Margin.Bound) + " behind " + cell.PublishedLag.Name()
}

func lostDespiteMargin(cell results.Cell) bool { return cell.Failed > 0 && cell.Margin.Least >= 0 }

// roughly has a second decimal where one would round to 0.0.
func roughly(length float64) string {
	if math.Abs(length) < 0.095 {
		return fmt.Sprintf("%.2f s", length)
	}
	return fmt.Sprintf("%.1f s", length)
}

// medianSample describes the stops from which the median was taken.
func medianSample(cell results.Cell) string {
	var all, worst int
	for _, fault := range cell.Undisturbed() {
		for _, stop := range fault.Stops {
			all++
			if stop.Worst && fault.Timing == history.Worst {
				worst++
			}
		}
	}
	if worst > 0 {
		return plural.Count(worst, "pod") + " stopped at the worst moment"
	}
	return plural.Count(all, "pod") + " stopped at random moments; the worst moment may leave less"
}

func missedNote(cell results.Cell) string {
	var aimed, missed int
	for _, fault := range cell.Undisturbed() {
		if fault.Timing == history.Worst {
			aimed++
		}
		if fault.Missed {
			missed++
		}
	}
	if missed == 0 {
		return ""
	}
	return fmt.Sprintf("%d of the %s meant for the worst moment missed it, and so did not test it", missed, plural.Count(aimed, "fault"))
}

func disturbedNote(cell results.Cell) string {
	disturbed := len(cell.PerFault) - len(cell.Undisturbed())
	if disturbed == 0 {
		return ""
	}
	return fmt.Sprintf("the machine paused or ran out of CPU during %d of %s; such a fault is repeated, "+
		"and left out of the verdict, baselines and comparisons", disturbed, plural.Count(len(cell.PerFault), "fault"))
}

func faultTitle(number int, fault results.Fault) string {
	moment := "at a random moment"
	if fault.Missed {
		moment = "meant for the worst moment, but missed it"
	} else if fault.Timing == history.Worst {
		moment = "at the worst moment"
	}
	title := fmt.Sprintf("Fault %d: %s, %d failed, %s", number, fault.Kind, failedIn(fault), moment)
	if fault.Margin != nil {
		byMargin := func(a, b results.Stop) int { return cmp.Compare(a.Margin, b.Margin) }
		bound := len(fault.Stops) > 0 && slices.MinFunc(fault.Stops, byMargin).Bound
		title += ", margin " + marginFigure(*fault.Margin, bound)
	}
	if fault.Disturbed {
		title += ", machine busy"
	}
	return title
}
