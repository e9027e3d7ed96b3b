package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kindsoak/internal/report"
	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/compare"
	"kindsoak/results/history"
	"kindsoak/results/track"
	"kindsoak/results/verdict"
)

// gateFlags are stored with a run, so that `report` and --resume judge it in the same way.
var gateFlags = []string{"baseline", "track", "allow-inconclusive"}

// gate is what a run is compared with, if anything: a baseline, or the tracked runs before it.
type gate struct {
	path     string
	lenient  bool
	sets     []baseline.Set
	tracking tracking
}

func (g *gate) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&g.path, "baseline", "", "compare with the baseline at this `path`")
	cmd.Flags().StringVar(&g.tracking.dir, "track", "", trackUsage)
	cmd.Flags().BoolVar(&g.lenient, "allow-inconclusive", false,
		"warn instead of exiting 3 if the comparison is inconclusive, unless no cell could be compared")
}

// read comes before the run, so that a bad baseline costs no cluster.
func (g *gate) read() (err error) {
	switch {
	case g.path != "" && g.tracking.dir != "":
		err = errors.New("give --baseline or --track, not both")
	case g.path != "":
		g.sets, err = baseline.Read(g.path)
	case g.tracking.dir != "":
		g.tracking.runs, err = track.Open(g.tracking.dir)
	}
	return err
}

// recall restores the flags that the runs had, unless they are given now, and reads the baseline.
func (g *gate) recall(cmd *cobra.Command, dirs []string) error {
	given := g.path
	// Either of the two replaces what the runs were compared with.
	replaced := cmd.Flags().Changed("baseline") || cmd.Flags().Changed("track")
	for _, dir := range dirs {
		run, err := history.ReadRun(dir)
		if err != nil {
			return err
		}
		for flag := range slices.Chunk(run.Gate, 2) {
			name := strings.TrimPrefix(flag[0], "--")
			if !slices.Contains(gateFlags, name) || len(flag) < 2 || cmd.Flags().Changed(name) || replaced && name != "allow-inconclusive" {
				continue
			}
			if err := cmd.Flags().Set(name, flag[1]); err != nil {
				return fmt.Errorf("the gate of %s is corrupt: %w", dir, err)
			}
		}
	}
	if _, err := os.Stat(g.tracking.dir); err != nil && g.tracking.dir != "" {
		return fmt.Errorf("the tracked runs cannot be read (give their directory with --track, or --track '' for none): %w", err)
	}
	err := g.read()
	if err != nil && g.path != given {
		const lost = "the run was compared with the baseline %s, which cannot be read " +
			"(give its path with --baseline, or --baseline '' for none): %w"
		return fmt.Errorf(lost, g.path, err)
	}
	return err
}

func (g *gate) judge(run results.Report) verdict.Judgement {
	if g.path == "" {
		return verdict.OfRun(run)
	}
	measured := baseline.Of(run)
	measured.Partial = true // A run may be of one workload or one shard.
	return verdict.Of(&run, new(compare.Sets(verdict.OfSuite(g.sets, run.Suite), measured)), g.lenient)
}

// judgeIn judges the run in some directories. With --track it also says what the run has started or changed,
// and adds the run if it is to be kept.
func (g *gate) judgeIn(cmd *cobra.Command, format report.Format, run results.Report, dirs []string, keep bool) (verdict.Judgement, error) {
	if g.tracking.dir == "" {
		return g.judge(run), nil
	}
	result, err := g.tracking.compare(run, dirs)
	if err == nil && keep {
		err = g.tracking.runs.Add(result)
	}
	notes := cmd.ErrOrStderr() // The other formats are read by programs.
	if format == report.Text {
		notes = cmd.OutOrStdout()
	}
	_, _ = fmt.Fprint(notes, report.Tracked(result, g.tracking.dir, keep && err == nil))
	return verdict.Of(&run, result.Comparison, g.lenient), err
}
