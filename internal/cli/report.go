package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kindsoak/internal/report"
	"kindsoak/internal/setting"
	"kindsoak/results"
)

func reportCommand() *cobra.Command {
	var format, cell string
	var fault int
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Judge a run again from its histories",
		Long:  "Judge a run again from its folder, or from those of its shards. It needs no cluster, and exits as the run did.",
		Example: `  kindsoak report runs/latest --format json
  kindsoak report runs/latest --cell no-prestop --fault 2`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if err := setting.OneOf("--format", report.Format(format), report.Formats()...); err != nil {
				return err
			}
			judged, err := results.ReadRun(dirs...)
			switch {
			case err != nil:
				return err
			case cmd.Flags().Changed("fault"):
				return printTimeline(cmd, report.Format(format), judged, cell, fault)
			case cell != "":
				return errors.New("--cell needs --fault")
			}
			if err := report.Run(cmd.OutOrStdout(), report.Format(format), judged); err != nil {
				return cannotTell(err)
			}
			return exitFor(judged.Verdict)
		},
	}
	cmd.Flags().StringVar(&format, "format", string(report.Text), fmt.Sprintf("one of %s", report.Formats()))
	cmd.Flags().StringVar(&cell, "cell", "", "the `cell` for --fault: a workload, or enough of VERSION/WORKLOAD/ROUTE to tell it apart")
	cmd.Flags().IntVar(&fault, "fault", 0, "print the timeline of the fault with this `number`, counted from 1")
	return cmd
}

func printTimeline(cmd *cobra.Command, format report.Format, judged results.Report, name string, fault int) error {
	cell, err := findCell(judged, name)
	if err != nil {
		return err
	}
	timeline, err := results.ReadTimeline(cell.History, fault)
	if err != nil {
		return err
	}
	return cannotTell(report.Timeline(cmd.OutOrStdout(), format, timeline))
}

// findCell returns the one cell that has every part of name.
func findCell(judged results.Report, name string) (results.Cell, error) {
	var all []string
	var matches []results.Cell
	for _, cell := range judged.Cells {
		all = append(all, cell.String())
		lacks := func(part string) bool {
			version := strings.HasPrefix(cell.Kubernetes+".", "v"+strings.TrimPrefix(part, "v")+".")
			return part != "" && !version && part != cell.Workload && part != string(cell.Route)
		}
		if !slices.ContainsFunc(strings.Split(name, "/"), lacks) {
			matches = append(matches, cell)
		}
	}
	switch {
	case len(matches) != 1:
		return results.Cell{}, fmt.Errorf("--cell %q matches %d cells; choose one of:\n  %s", name, len(matches), strings.Join(all, "\n  "))
	case matches[0].History == "":
		return results.Cell{}, fmt.Errorf("%s has no history", matches[0].CellID)
	}
	return matches[0], nil
}
