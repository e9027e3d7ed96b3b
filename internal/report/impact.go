package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kindsoak/results"
	"kindsoak/results/history"
)

// wording follows the name of one workload, or those of many. Its tone is a CSS class of the page.
type wording struct{ one, many, tone string }

var impactWords = map[results.Impact]wording{
	results.LosesWrites:   {"loses acknowledged writes", "lose acknowledged writes", "fail"},
	results.DoublesWrites: {"does writes twice", "do writes twice", "fail"},
	results.LosesRequests: {"loses requests", "lose requests", "fail"},
	results.HasError: {
		"lost no requests in this run, but has an error", "lost no requests in this run, but have errors", "fail",
	},
	results.FailsBesidesLoss: {
		"fails, for another reason than its lost requests", "fail, for other reasons than their lost requests", "fail",
	},
	results.ErrorUnmeasured: {"has an error, and could not be measured", "have errors, and could not be measured", "fail"},
	results.HasWarning:      {"loses no requests, but has a warning", "lose no requests, but have warnings", "fail"},
	results.Unexpected:      {"loses no requests, but is not as expected", "lose no requests, but are not as expected", "fail"},
	results.Unmeasured:      {"could not be measured", "could not be measured", "invalid"},
	results.AcceptedLoss:    {"loses requests, which is accepted", "lose requests, which is accepted", "expected"},
	results.AcceptedError:   {"has an error, which is accepted", "have errors, which are accepted", "expected"},
	results.UnavoidableLoss: {
		"loses only requests that no manifest could save", "lose only requests that no manifest could save", "expected",
	},
	results.ExpectedLoss:  {"loses requests, as expected", "lose requests, as expected", "expected"},
	results.ExpectedError: {"has an error, as expected", "have errors, as expected", "expected"},
	results.DisturbedLoss: {
		"lost requests only while the machine was overloaded", "lost requests only while the machine was overloaded",
		"expected",
	},
	results.UnloadedFails:  {"does not stop or start cleanly", "do not stop or start cleanly", "fail"},
	results.UnloadedPasses: {"is stopped and replaced", "are stopped and replaced", "pass"},
	results.LosesNone:      {"loses no requests", "lose no requests", "pass"},
	results.NotRun:         {"was skipped", "were skipped", "skipped"},
}

// namedCell is a cell with a name that distinguishes it within its report. Index is its position in the run.
type namedCell struct {
	results.Cell
	Name  string
	Index int
}

// Title is a sentence such as "web loses requests".
func (s namedCell) Title() string { return s.Name + " " + impactWords[s.Impact()].one }

// Tone is the CSS class that colours it.
func (s namedCell) Tone() string { return impactWords[s.Impact()].tone }

// namedCells puts the most urgent first.
func namedCells(cells []results.Cell) []namedCell {
	var ids []history.CellID
	for _, cell := range cells {
		ids = append(ids, cell.CellID)
	}
	var named []namedCell
	for i, cell := range cells {
		name := nameAmong(cell.CellID, ids)
		if len(cells) == 1 {
			name = applicationOf(cell)
		}
		named = append(named, namedCell{Cell: cell, Name: name, Index: i})
	}
	slices.SortStableFunc(named, func(a, b namedCell) int { return cmp.Compare(a.Impact(), b.Impact()) })
	return named
}

// applicationOf leaves out the Service that the application is behind, which "What was tested" names.
func applicationOf(cell results.Cell) string {
	name, _, _ := strings.Cut(cmp.Or(cell.Application, cell.Workload), " behind ")
	name, _, _ = strings.Cut(name, ", called by ")
	return name
}

// nameAmong has the version and the route only if they vary.
func nameAmong(id history.CellID, all []history.CellID) string {
	name := id.Workload
	if slices.ContainsFunc(all, func(other history.CellID) bool { return other.Route != id.Route }) {
		name += fmt.Sprintf(" (%s)", id.Route)
	}
	if slices.ContainsFunc(all, func(other history.CellID) bool { return other.Kubernetes != id.Kubernetes }) {
		name += " on " + id.Kubernetes
	}
	return name
}
