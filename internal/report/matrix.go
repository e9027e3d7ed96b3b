package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kindsoak/results"
	"kindsoak/results/compare"
	"kindsoak/results/history"
)

// matrix is a run's workloads by its versions.
type matrix struct {
	Versions []string
	Rows     []matrixRow
	// Changes words each marked entry.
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

// Lost returns the seconds lost a fault on new connections, or the verdict if there is no sound figure.
func (e matrixEntry) Lost() string {
	switch {
	case e.Cell == nil:
		return "-"
	case e.Cell.Verdict == results.Invalid, e.Cell.Verdict == results.Skipped:
		return string(e.Cell.Verdict)
	}
	return fmt.Sprintf("%.2f", e.Cell.Modes[history.NewConnections].LostPerFault)
}

// Margin returns the least margin, or "" if there is no sound figure.
func (e matrixEntry) Margin() string {
	if e.Cell == nil || e.Cell.Margin == nil || e.Cell.Verdict == results.Invalid {
		return ""
	}
	return leastMargin(*e.Cell)
}

// matrixOf marks the cells that changed since the version before theirs.
func matrixOf(cells []results.Cell, changes []compare.Cell) matrix {
	var m matrix
	for _, cell := range cells {
		if !slices.Contains(m.Versions, cell.Kubernetes) {
			m.Versions = append(m.Versions, cell.Kubernetes)
		}
	}
	changed := map[history.CellID]bool{}
	for _, cell := range changes {
		changed[cell.CellID] = true
		what := strings.Join(whatChanged(cell), ", ")
		m.Changes = append(m.Changes, fmt.Sprintf("%s %s: %s", comparedName(cell), cell.Verdict, what))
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
	parts := []part{{
		title: "Seconds of traffic lost a fault, by version (* marks a change of behaviour)",
		table: m.table(lost),
		notes: notesOf(m.Changes),
	}}
	hasMargin := func(e matrixEntry) bool { return e.Margin() != "" }
	if slices.ContainsFunc(m.Rows, func(row matrixRow) bool { return slices.ContainsFunc(row.Entries, hasMargin) }) {
		parts = append(parts, part{
			title: "Least margin, by version (how much longer a pod stayed up than it had to)",
			table: m.table(func(e matrixEntry) string { return cmp.Or(e.Margin(), "-") }),
		})
	}
	return parts
}

func (m matrix) table(field func(matrixEntry) string) table {
	t := table{append([]string{"WORKLOAD"}, m.Versions...)}
	for _, row := range m.Rows {
		fields := []string{row.Name}
		for _, entry := range row.Entries {
			fields = append(fields, field(entry))
		}
		t = append(t, fields)
	}
	return t
}
