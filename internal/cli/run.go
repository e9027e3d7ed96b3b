package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kindsoak/e2e"
	"kindsoak/internal/report"
	"kindsoak/results"
	"kindsoak/results/history"
)

func runCommand() *cobra.Command {
	var options e2e.Options
	var shard string
	var against gate
	cmd := &cobra.Command{
		Use:   "run [SUITE]",
		Short: "Run a suite on real clusters",
		Long:  "Run a suite: a file, or one of " + strings.Join(e2e.Suites(), ", ") + ". Without one, it runs default.",
		Example: `  kindsoak run smoke
  kindsoak run smoke --k8s 1.25,1.34 --faults 20 --seed 7
  kindsoak run my-suite.yaml --duration 30m --keep`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Suite, options.Progress = append(args, "default")[0], cmd.ErrOrStderr()
			if err := complete(&options, cmd, shard); err != nil {
				return err
			}
			return run(cmd, options, against)
		},
	}
	against.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Kubernetes, "k8s", nil, "Kubernetes `versions`, such as 1.25,1.34.3 (default: the suite's)")
	flags.StringSliceVar(&options.Workloads, "workload", nil, "run only these `names` of the suite")
	flags.Uint64Var(&options.Seed, "seed", 0, "the `number` that fixes the schedule of faults (default: random)")
	flags.IntVar(&options.Faults, "faults", 0, "the `number` of faults in each cell (default: the suite's)")
	flags.DurationVar(&options.Duration, "duration", 0, "inject faults into each cell for this long, instead of by count")
	flags.StringVar(&options.Out, "out", "", "the run's `folder`, which must be missing or empty (default: a new one in runs/)")
	flags.StringVar(&shard, "shard", "", "run only part `I/N` of the cells (the seed is then 1 unless given)")
	flags.BoolVar(&options.Keep, "keep", false, "leave the clusters running, for the next run to reuse")
	flags.StringVar(&options.NodeImage, "node-image", "", "your own node `image`; {version} in it stands for the version, such as v1.34.3")
	flags.StringVar(&options.NodeRepository, "node-repository", "", "a mirror of the `repository` kindest/node")
	return cmd
}

// complete fills in what depends on whether a flag was given.
func complete(options *e2e.Options, cmd *cobra.Command, shard string) error {
	given := cmd.Flags().Changed
	switch {
	case given("faults") && options.Faults < 1:
		return errors.New("--faults must be at least 1")
	case given("duration") && options.Duration <= 0:
		return errors.New("--duration must be positive")
	case given("k8s") && len(options.Kubernetes) == 0, given("workload") && len(options.Workloads) == 0:
		return errors.New("--k8s and --workload cannot be empty")
	}
	if given("shard") {
		index, count, _ := strings.Cut(shard, "/")
		options.Shard, _ = strconv.Atoi(index)
		if options.Shards, _ = strconv.Atoi(count); min(options.Shard, options.Shards) < 1 {
			return fmt.Errorf("--shard %q: write it as 1/3, 2/3 or 3/3", shard)
		}
	}
	if !given("seed") && !given("shard") {
		options.Seed = 1 + rand.Uint64N(999_999)
	} else if !given("seed") {
		options.Seed = 1 // Shards that drew their own seeds would not be one run.
	}
	if options.Out == "" {
		options.Out = filepath.Join("runs", fmt.Sprintf("%s-%04x", time.Now().Format("20060102-150405"), rand.N(1<<16)))
	}
	return nil
}

func run(cmd *cobra.Command, options e2e.Options, against gate) error {
	plan, err := e2e.NewPlan(options)
	if err = cmp.Or(err, against.read()); err != nil {
		return err
	}
	runErr := plan.Run(cmd.Context())
	if !history.IsRun(options.Out) {
		return cannotTell(runErr)
	}
	judged, err := results.ReadRun(options.Out)
	if err != nil {
		return cannotTell(errors.Join(runErr, err))
	}
	// The other shards are not this command's to miss.
	judged.Verdict, judged.Problems = judged.CellsVerdict(), nil
	verdict := present(cmd, report.Text, against.judge(judged))
	return cmp.Or(cannotTell(runErr), verdict)
}
