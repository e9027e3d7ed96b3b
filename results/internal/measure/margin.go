package measure

import (
	"cmp"
	"slices"

	"kindsoak/internal/base/stats"
	"kindsoak/results/history"
	"kindsoak/results/internal/diagnose"
	"kindsoak/results/internal/lifecycle"
)

// A stop hit the worst timing if its lag fell short of the longest by no more than this share, and this time.
const (
	worstShortfallPercent = 15
	worstShortfall        = 300 * history.Millisecond
)

// Margins works out how close each stopped pod came to losing requests.
type Margins struct {
	life *lifecycle.Cell
	// failing has when each pod began to fail for good. One that answers with errors still has its port open.
	failing map[*lifecycle.Pod]history.Micros
}

// NewMargins starts with no requests.
func NewMargins(life *lifecycle.Cell) Margins {
	return Margins{life: life, failing: map[*lifecycle.Pod]history.Micros{}}
}

// AddExplained takes a request that failed for a known cause.
func (m Margins) AddExplained(request history.Request, cause *diagnose.Occurrence) {
	pod := m.life.Pod(request.RoutedTo)
	if pod == nil || cause.Rule.HitsAllPods || !m.life.Chose(request) || request.Sent < pod.Deleted || request.Sent < pod.LastAccepted ||
		request.Role != history.Paced && request.IsRejected() { // The pod still served, but not what another had handed out.
		return
	}
	if earlier, known := m.failing[pod]; !known || request.Sent < earlier {
		m.failing[pod] = request.Sent
	}
}

// StopOf reports false for a pod that was not serving when it was deleted, or that was not seen to stop.
func (m Margins) StopOf(pod *lifecycle.Pod) (Stop, bool) {
	removal, routed := m.life.RemovalOf(pod)
	stopped, observed := pod.StoppedListening()
	if failing, fails := m.failing[pod]; fails {
		stopped, observed = min(stopped, failing), true
	}
	// A pod that died with its node is deleted only afterwards, so no delay of its own could have mattered.
	if !routed || stopped == lifecycle.Never || pod.Main().Lost {
		return Stop{}, false
	}
	lag := removal.At - pod.Deleted
	allowed := min(worstShortfall, removal.Longest*worstShortfallPercent/100)
	return Stop{
		Lag: SecondsOf(lag), Margin: SecondsOf(stopped - removal.At), NodeDelay: new(SecondsOf(pod.NodeDelay(stopped))),
		Worst: lag >= removal.Longest-allowed, Bound: !observed || !removal.Observed,
	}, true
}

// fill gives each fault its stops.
func (m Margins) fill(faults []Fault) {
	for _, pod := range m.life.Pods {
		number := m.life.InjectedAt(pod.Deleted)
		if stop, ok := m.StopOf(pod); ok && number > 0 {
			faults[number-1].Stops = append(faults[number-1].Stops, stop)
		}
	}
	for i := range faults {
		if f := &faults[i]; len(f.Stops) > 0 {
			f.Margin = new(slices.MinFunc(f.Stops, byMargin).Margin)
			f.Missed = f.Timing == history.Worst && !slices.ContainsFunc(f.Stops, func(s Stop) bool { return s.Worst })
		}
	}
}

func byMargin(a, b Stop) int { return cmp.Compare(a.Margin, b.Margin) }

// SumUpMargins sets the cell's Margin from its undisturbed faults.
func (m *Measurement) SumUpMargins() {
	m.Cell.Margin = marginOf(m.Cell.Undisturbed(), m.Header.PublishedLag)
}

func marginOf(faults []Fault, published *history.PublishedLag) *Margin {
	var all, aimed []Stop
	for _, fault := range faults {
		for _, stop := range fault.Stops {
			all = append(all, stop)
			if fault.Timing == history.Worst && stop.Worst {
				aimed = append(aimed, stop)
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	least := slices.MinFunc(all, byMargin)
	if len(aimed) == 0 {
		aimed = all
	}
	var typical []Seconds
	for _, stop := range aimed {
		typical = append(typical, stop.Margin)
	}
	margin := &Margin{Least: least.Margin, Median: stats.Median(typical), Bound: least.Bound}
	if published != nil {
		shortest := slices.MinFunc(all, func(a, b Stop) int { return cmp.Compare(a.Lag+a.Margin, b.Lag+b.Margin) })
		margin.Published = new(shortest.Lag + shortest.Margin - SecondsOf(published.Lag))
	}
	return margin
}
