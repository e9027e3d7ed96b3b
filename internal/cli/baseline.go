package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"kindsoak/internal/report"
	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/history"
)

func baselineCommand() *cobra.Command {
	var path string
	var prune bool
	update := &cobra.Command{
		Use:   "update DIR...",
		Short: "Store a run's figures as the baseline",
		Long: "Store a run's figures as the baseline. Several runs or shards of one suite are pooled.\n" +
			"The baseline's cells of the same names are replaced, and its other cells stay.",
		Example: `  kindsoak baseline update runs/monday
  kindsoak baseline update runs/monday runs/tuesday --baseline laptop.json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			pooled, runs, err := pool(dirs, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if missing := results.MissingShards(runs); prune && len(missing) > 0 {
				prune = false
				cmd.PrintErrf("warning: --prune is ignored: %s, so pruning would remove its cells\n", missing[0])
			}
			changes, err := baseline.Update(path, pooled, prune)
			if errors.Is(err, baseline.ErrUnsound) {
				return cannotTell(err)
			}
			if err == nil {
				cmd.Print(report.Changes(changes))
			}
			return err
		},
	}
	update.Flags().StringVar(&path, "baseline", "results/baselines",
		"the baseline's `path`: a directory, or one file that ends in .json")
	update.Flags().BoolVar(&prune, "prune", false,
		"also remove the baseline's cells that are not in these runs, for the Kubernetes versions that they cover")
	cmd := &cobra.Command{
		Use:     "baseline",
		Short:   "Keep the figures that later runs are compared with",
		Example: "  kindsoak baseline update runs/monday",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("the command is `baseline update DIR...` or `baseline accept DIR`")
		},
	}
	cmd.AddCommand(update, acceptCommand())
	return cmd
}

// pool merges runs into one baseline. It refuses a run that is given twice, as its faults would count double.
func pool(dirs []string, warnings io.Writer) (baseline.Set, []history.Run, error) {
	var sets []baseline.Set
	var runs []history.Run
	started := map[string]string{}
	for _, dir := range dirs {
		run, err := history.ReadRun(dir)
		if err != nil {
			return baseline.Set{}, nil, err
		}
		if other, twice := started[run.Started.String()]; twice {
			return baseline.Set{}, nil, fmt.Errorf("%s and %s are the same run", other, dir)
		}
		started[run.Started.String()] = dir
		judged, err := results.ReadRun(dir)
		if err != nil {
			return baseline.Set{}, nil, err
		}
		for _, cell := range judged.Cells {
			if cell.Verdict == results.Fail {
				const missed = "warning: %q failed in %s, and this failing result becomes its baseline\n"
				_, _ = fmt.Fprintf(warnings, missed, cell.CellID, dir)
			}
		}
		judged.Problems = nil // A shard's cells are valid without the other shards.
		sets, runs = append(sets, baseline.Of(judged)), append(runs, run)
	}
	pooled, err := baseline.Pool(sets...)
	return pooled, runs, err
}
