package report

import (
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
		if cell.Route != history.Service {
			name += " (" + string(cell.Route) + ")"
		}
		row := slices.IndexFunc(m.Rows, func(row matrixRow) bool { return row.Name == name })
		if row < 0 {
			row, m.Rows = len(m.Rows), append(m.Rows, matrixRow{name, make([]matrixEntry, len(m.Versions))})
		}
		m.Rows[row].Entries[slices.Index(m.Versions, cell.Kubernetes)] = matrixEntry{&cells[i], i, changed[cell.CellID]}
	}
	return m
}

func whatChanged(cell compare.Cell) []string {
	var changes []string
	for _, f := range cell.Findings {
		if word := map[compare.Verdict]string{compare.Regressed: " appears", compare.Improved: " goes"}[f.Verdict]; word != "" {
			changes = append(changes, string(f.ID)+word)
		}
	}
	for _, m := range cell.Metrics {
		if (m.Verdict == compare.Regressed || m.Verdict == compare.Improved) && m.Name != compare.ErrorRate {
			row := metricRow(m)
			changes = append(changes, fmt.Sprintf("%s %s → %s", row[1], row[2], row[3]))
		}
	}
	return changes
}

func (m matrix) table() table {
	t := table{append([]string{"WORKLOAD"}, m.Versions...)}
	for _, row := range m.Rows {
		fields := []string{row.Name}
		for _, entry := range row.Entries {
			fields = append(fields, entry.Lost()+map[bool]string{true: " *"}[entry.Changed])
		}
		t = append(t, fields)
	}
	return t
}
