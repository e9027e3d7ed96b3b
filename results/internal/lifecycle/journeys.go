package lifecycle

import (
	"net/http"
	"slices"

	"kindsoak/results/history"
)

// StepTally counts the answers to one step of the journeys, by whether the journey had been to another pod before.
type StepTally struct{ Moved, MovedRefused, Stayed, StayedRefused int64 }

// Moved reports whether a request's journey had been to another pod before.
func Moved(request history.Request) bool {
	return request.Step > 0 && request.Referrer != "" && request.Referrer != request.RoutedTo
}

// IsRefusal reports whether a failure is the application's answer to what it was asked, and not a lack of servers.
func IsRefusal(outcome history.Outcome) bool {
	busy := []history.Outcome{
		http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}
	return outcome.IsStatus() && outcome.Failed() && !slices.Contains(busy, outcome)
}

func (c *Cell) noteStep(pod *Pod, request history.Request) {
	if request.Step == 0 {
		return
	}
	var refused int64
	if IsRefusal(request.Outcome) {
		refused = 1
	}
	tally := &c.Steps[request.Step]
	if Moved(request) {
		tally.Moved, tally.MovedRefused = tally.Moved+1, tally.MovedRefused+refused
		return
	}
	tally.Stayed, tally.StayedRefused = tally.Stayed+1, tally.StayedRefused+refused
	if refused > 0 && !slices.Contains(pod.RefusesOwnJourneys, request.Outcome) {
		pod.RefusesOwnJourneys = append(pod.RefusesOwnJourneys, request.Outcome)
	}
}

// FirstExit returns the first run of a main container that ended between two instants, or nil.
func (p *Pod) FirstExit(from, to history.Micros) *ContainerRun {
	for _, container := range p.ContainerRuns {
		if !container.Sidecar && from <= container.Exited && container.Exited <= to {
			return container
		}
	}
	return nil
}
