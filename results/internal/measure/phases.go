package measure

import (
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// Phase counts the requests that were sent in one phase of a release, over all undisturbed cycles.
type Phase struct {
	Name     lifecycle.Phase `json:"name"`
	Requests int64           `json:"requests"`
	Failed   int64           `json:"failed"`
	// FailedOn divides the failed requests by the release of their pod. It leaves out those that met neither.
	FailedOn map[history.Release]int64 `json:"failedOn,omitempty"`
}

func newPhases(life *lifecycle.Cell) []Phase {
	if !life.TestsRelease {
		return nil
	}
	var phases []Phase
	for _, name := range lifecycle.Phases() {
		phases = append(phases, Phase{Name: name, FailedOn: map[history.Release]int64{}})
	}
	return phases
}

func (m *Measurement) addToPhase(request history.Request) {
	if m.Cell.Phases == nil {
		return
	}
	name := m.Life.PhaseAt(request.Sent)
	phase := &m.Cell.Phases[slices.IndexFunc(m.Cell.Phases, func(p Phase) bool { return p.Name == name })]
	if phase.Requests++; !request.Outcome.Failed() {
		return
	}
	phase.Failed++
	if pod := m.Life.Pod(request.RoutedTo); pod != nil {
		phase.FailedOn[pod.Release]++
	}
}
