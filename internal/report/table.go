package report

import (
	"fmt"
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
	t := table{{"KUBERNETES", "WORKLOAD", "ROUTE", "FAULTS", "CONN", "REQUESTS", "FAILED", "REPLAYED", "ERRORS", "LOST/FAULT", "OUTAGE", "TERMINATE", "VERDICT"}}
	for _, cell := range cells {
		name := []string{cell.Kubernetes, cell.Workload, string(cell.Route)}
		if cell.Requests == 0 {
			t = append(t, append(name, "-", "-", "-", "-", "-", "-", "-", "-", "-", string(cell.Verdict)))
			continue
		}
		for i, mode := range history.Modes() {
			traffic := cell.Modes[mode]
			start, end := append(name, strconv.Itoa(len(cell.PerFault))), []string{seconds(cell.Terminate()), string(cell.Verdict)}
			if i > 0 {
				start, end = make([]string, len(start)), make([]string, len(end))
			}
			row := append(start, string(mode), fmt.Sprint(traffic.Requests), fmt.Sprint(traffic.Failed), fmt.Sprint(traffic.Replayed),
				fmt.Sprintf("%.2f%%", 100*traffic.ErrorRate), seconds(&traffic.LostPerFault), seconds(&traffic.LongestOutage))
			t = append(t, append(row, end...))
		}
	}
	return t
}
