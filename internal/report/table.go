package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"kindsoak/results"
	"kindsoak/results/history"
)

// table is rows of plain text, the first of them the heading. Each format escapes them in its own way.
type table [][]string

func (t table) text() string {
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range t {
		var fields []string
		for _, field := range row {
			fields = append(fields, printable(field))
		}
		_, _ = fmt.Fprintln(columns, strings.Join(fields, "\t"))
	}
	_ = columns.Flush() // A Builder cannot fail.
	var trimmed strings.Builder
	for line := range strings.Lines(out.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// cellTable has a row for each cell and connection mode.
func cellTable(cells []results.Cell) table {
	t := table{{
		"KUBERNETES", "WORKLOAD", "ROUTE", "FAULTS",
		"CONN", "REQUESTS", "FAILED", "REPLAYED", "ERRORS", "LOST/FAULT", "OUTAGE",
		"TERMINATE", "MARGIN", "VERDICT",
	}}
	for _, cell := range cells {
		name := []string{cell.Kubernetes, cell.Workload, string(cell.Route)}
		if cell.Requests == 0 {
			blanks := slices.Repeat([]string{"-"}, len(t[0])-len(name)-1)
			t = append(t, slices.Concat(name, blanks, []string{string(cell.Verdict)}))
			continue
		}
		start := append(name, strconv.Itoa(len(cell.PerFault)))
		end := []string{seconds(cell.Terminate()), leastMargin(cell), string(cell.Verdict)}
		for _, mode := range slices.Sorted(maps.Keys(cell.Modes)) {
			t = append(t, slices.Concat(start, trafficFields(mode, cell.Modes[mode]), end))
			clear(start) // Only a cell's first row has these.
			clear(end)
		}
	}
	return t
}

func trafficFields(mode history.Mode, traffic results.Traffic) []string {
	return []string{
		string(mode), fmt.Sprint(traffic.Requests), fmt.Sprint(traffic.Failed), fmt.Sprint(traffic.Replayed),
		fmt.Sprintf("%.2f%%", 100*traffic.ErrorRate), seconds(&traffic.LostPerFault), seconds(&traffic.LongestOutage),
	}
}
