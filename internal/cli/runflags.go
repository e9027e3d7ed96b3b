package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kindsoak/e2e"
)

// runFlags are those of every command that starts a cluster.
type runFlags struct {
	options e2e.Options
	shard   string
}

func (f *runFlags) addTo(cmd *cobra.Command) {
	flags, options := cmd.Flags(), &f.options
	flags.StringSliceVar(&options.Kubernetes, "k8s", nil, "Kubernetes `versions`, such as 1.25,1.34.3 (default: the suite's)")
	flags.Uint64Var(&options.Seed, "seed", 0, "the `number` that fixes the schedule of faults (default: random)")
	flags.IntVar(&options.Faults, "faults", 0, "the `number` of faults in each cell (default: the suite's)")
	flags.DurationVar(&options.Duration, "duration", 0, "inject faults into each cell for this long, instead of by count")
	flags.StringVar(&options.Out, "out", "", "the run's `folder`, which must be missing or empty (default: a new one in runs/)")
	flags.BoolVar(&options.Keep, "keep", false, "leave the clusters running, for the next run to reuse")
	flags.StringVar(&options.NodeImage, "node-image", "", "your own node `image`; {version} in it stands for the version, such as v1.34.3")
	flags.StringVar(&options.NodeRepository, "node-repository", "", "a mirror of the `repository` kindest/node")
}

func (f *runFlags) addShard(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.shard, "shard", "", "run only part `I/N` of the cells (the seed is then 1 unless given)")
}

// complete fills in what depends on whether a flag was given.
func (f *runFlags) complete(cmd *cobra.Command) (e2e.Options, error) {
	options, shard, given := f.options, f.shard, cmd.Flags().Changed
	options.Progress = cmd.ErrOrStderr()
	switch {
	case given("faults") && options.Faults < 1:
		return options, errors.New("--faults must be at least 1")
	case given("duration") && options.Duration <= 0:
		return options, errors.New("--duration must be positive")
	case given("k8s") && len(options.Kubernetes) == 0:
		return options, errors.New("--k8s cannot be empty")
	}
	if given("shard") {
		index, count, _ := strings.Cut(shard, "/")
		options.Shard, _ = strconv.Atoi(index)
		if options.Shards, _ = strconv.Atoi(count); min(options.Shard, options.Shards) < 1 {
			return options, fmt.Errorf("--shard %q: write it as 1/3, 2/3 or 3/3", shard)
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
	return options, nil
}
