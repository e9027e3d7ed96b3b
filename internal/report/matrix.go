package report

import (
	"cmp"
	"fmt"
	"slices"

	"kindsoak/results"
	"kindsoak/results/compare"
	"kindsoak/results/history"
)

// matrix is a run's workloads by its versions.
type matrix struct {
	Versions []string
	Rows     []matrixRow
	// Changes describes each marked entry.
	Changes []string
}

type matrixRow struct {
	Name    string
	Entries []matrixEntry
}

type matrixEntry struct {
	// Cell is nil where the workload was not planned on the version. Index is its place in the run.
	Cell    *results.Cell
	Index   int
	Changed bool
}

// Lost returns the seconds lost per fault on new connections, or the verdict if there is no valid figure.
func (e matrixEntry) Lost() string {
	switch {
	case e.Cell == nil:
		return "-"
	case e.Cell.Verdict == results.Invalid, e.Cell.Verdict == results.Skipped:
		return string(e.Cell.Verdict)
	}
	return fmt.Sprintf("%.2f", e.Cell.Modes[history.NewConnections].LostPerFault)
}

// Outcome is the verdict in a word or two.
func (e matrixEntry) Outcome() string { return shortVerdict(*e.Cell) }

// Tone is the class that colours it.
func (e matrixEntry) Tone() string { return impactWords[e.Cell.Impact()].tone }

// Cost is Lost with its unit, or "" if nothing was lost or the cell is invalid.
func (e matrixEntry) Cost() string {
	if e.Cell.Failed == 0 || e.Cell.Verdict == results.Invalid {
		return ""
	}
	return e.Lost() + " s"
}

// Margin returns the least margin, or "" if there is no valid figure.
func (e matrixEntry) Margin() string {
	if e.Cell == nil || e.Cell.Margin == nil || e.Cell.Verdict == results.Invalid {
		return ""
	}
	return leastMargin(*e.Cell)
}

// matrixOf marks the cells that changed since the version before theirs.
func matrixOf(cells []results.Cell, changes []compare.CellComparison) matrix {
	var m matrix
	for _, cell := range cells {
		if !slices.Contains(m.Versions, cell.Kubernetes) {
			m.Versions = append(m.Versions, cell.Kubernetes)
		}
	}
	changed := map[history.CellID]bool{}
	for _, cell := range changes {
		changed[cell.CellID] = true
		m.Changes = append(m.Changes, fmt.Sprintf("%s (%s) %s", cell.Workload, cell.Route, whatChanged(cell)))
	}
	for i, cell := range cells {
		name := cell.Workload
		if slices.ContainsFunc(cells, func(other results.Cell) bool { return other.Route != cell.Route }) {
			name += " (" + string(cell.Route) + ")"
		}
		row := slices.IndexFunc(m.Rows, func(row matrixRow) bool { return row.Name == name })
		if row < 0 {
			row = len(m.Rows)
			m.Rows = append(m.Rows, matrixRow{Name: name, Entries: make([]matrixEntry, len(m.Versions))})
		}
		column := slices.Index(m.Versions, cell.Kubernetes)
		m.Rows[row].Entries[column] = matrixEntry{Cell: &cells[i], Index: i, Changed: changed[cell.CellID]}
	}
	return m
}

func (m matrix) parts() []part {
	lost := func(e matrixEntry) string {
		if e.Changed {
			return e.Lost() + " *"
		}
		return e.Lost()
	}
	parts := m.tables("Seconds of traffic that a fault costs, by version (* marks a change of behaviour)", lost)
	parts[len(parts)-1].notes = notesOf(m.Changes)
	hasMargin := func(e matrixEntry) bool { return e.Margin() != "" }
	if slices.ContainsFunc(m.Rows, func(row matrixRow) bool { return slices.ContainsFunc(row.Entries, hasMargin) }) {
		const title = "Least margin, by version (how long a pod kept serving after requests to it ended)"
		parts = append(parts, m.tables(title, func(e matrixEntry) string { return cmp.Or(e.Margin(), "-") })...)
	}
	return parts
}

// tables divides the versions among as many tables as a terminal's width needs.
func (m matrix) tables(title string, field func(matrixEntry) string) []part {
	const mostVersions = 7
	var parts []part
	for from := 0; from < len(m.Versions); from += mostVersions {
		to := min(from+mostVersions, len(m.Versions))
		t := table{append([]string{"WORKLOAD"}, m.Versions[from:to]...)}
		for _, row := range m.Rows {
			fields := []string{row.Name}
			for _, entry := range row.Entries[from:to] {
				fields = append(fields, field(entry))
			}
			t = append(t, fields)
		}
		parts = append(parts, part{table: t})
	}
	parts[0].title = title
	return parts
}
