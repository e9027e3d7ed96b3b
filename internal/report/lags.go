package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"kindsoak/internal/route"
	"kindsoak/results"
	"kindsoak/results/history"
)

// routeWork is the time that a route needs to apply a change, on top of its lag.
const routeWork = 0.25

// commonLags begins with the routes that kindsoak runs, at their default settings. docs/routes.md has the sources.
func commonLags() []history.PublishedLag {
	return append([]history.PublishedLag{
		{Route: "kube-proxy", Lag: history.MicrosOf(time.Second)},
		{Route: "Traefik", Lag: history.MicrosOf(2 * time.Second)},
	}, route.PublishedLags()...)
}

// lagsLine compares the shortest time for which a pod served after its deletion with commonLags. It is "" if that
// time is unknown, or if no comparison is needed: the real route's lag is known, or the workload is built in.
func lagsLine(cell results.Cell) string {
	served := math.Inf(1)
	for _, fault := range cell.Undisturbed() {
		for _, stop := range fault.Stops {
			served = min(served, float64(stop.Lag+stop.Margin))
		}
	}
	if cell.Application == "" || cell.PublishedLag != nil || cell.Margin == nil || cell.Margin.Bound || math.IsInf(served, 1) {
		return ""
	}
	var safe, unsafe []string
	for _, common := range commonLags() {
		text := fmt.Sprintf("%s (%g s)", common.Route, common.Lag.Seconds())
		if served >= common.Lag.Seconds()+routeWork {
			safe = append(safe, text)
		} else {
			unsafe = append(unsafe, text)
		}
	}
	line := fmt.Sprintf("its pods served for at least %s after deletion, which is ", roughly(max(0, served)))
	if len(safe) == 0 {
		return line + "too short behind any common route, even " + unsafe[0]
	}
	line += "long enough behind " + strings.Join(safe, ", ")
	if len(unsafe) > 0 {
		line += ", and too short behind " + strings.Join(unsafe, ", ")
	}
	return line + ". Each is known to keep sending to a deleted pod for the time in brackets"
}
