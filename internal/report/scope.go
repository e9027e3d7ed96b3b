package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kindsoak/results"
	"kindsoak/results/history"
)

// mostNamed is the most items that a line lists.
const mostNamed = 8

// scopeLines say what a verdict is about: the application, the request, the route and the kinds of fault.
func scopeLines(cells []results.Cell) []string {
	var applications, requests, routes []string
	faults, timings := map[history.FaultKind]int{}, map[history.Timing]bool{}
	for _, cell := range cells {
		if cell.Conditions.Rate == 0 { // It never started.
			continue
		}
		applications = append(applications, cmp.Or(cell.Application, cell.Workload))
		requests = append(requests, requestLine(cell))
		if !cell.Conditions.Unloaded() {
			routes = append(routes, string(cell.Route))
		}
		for _, fault := range cell.PerFault {
			faults[fault.Kind]++
			timings[fault.Timing] = true
		}
	}
	if len(applications) == 0 {
		return nil
	}
	return []string{
		"application: " + shortList(applications),
		"request: " + shortList(requests),
		"route to the pods: " + cmp.Or(shortList(routes), "none"),
		"faults: " + faultsLine(faults, timings),
	}
}

const aimedFaults = "timed for the worst moment, when requests take longest to stop going to a deleted pod"

func faultsLine(faults map[history.FaultKind]int, timings map[history.Timing]bool) string {
	switch list := kindsLine(faults); {
	case len(faults) == 0:
		return "none"
	case timings[history.Worst] && timings[history.Random]:
		return list + "; some at random moments, and some " + aimedFaults
	case timings[history.Worst]:
		return list + "; " + aimedFaults
	default:
		return list + "; at random moments"
	}
}

// shortList names each item once, and only counts those past mostNamed.
func shortList(items []string) string {
	var distinct []string
	for _, item := range items {
		if !slices.Contains(distinct, item) {
			distinct = append(distinct, item)
		}
	}
	if len(distinct) <= mostNamed {
		return strings.Join(distinct, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(distinct[:mostNamed], ", "), len(distinct)-mostNamed)
}

// untestedClause reminds a reader of the last line that something was left out.
func untestedClause(cells []results.Cell) string {
	untested := map[string]bool{}
	for _, cell := range cells {
		for _, line := range cell.NotTested {
			untested[line] = true
		}
	}
	switch len(untested) {
	case 0:
		return ""
	case 1:
		return "; 1 thing was not tested"
	}
	return fmt.Sprintf("; %d things were not tested", len(untested))
}
