// Package e2e runs suites on real kind clusters, for the command and for `go test` alike.
// A run only writes histories; package results judges them.
package e2e

import (
	"io"
	"time"

	"kindsoak/results/history"
)

// Options describe a run. Each field that is set overrides the suite.
type Options struct {
	// Suite is the name of a built-in suite, or the path of a file.
	Suite      string
	Kubernetes []string
	// Workloads narrows the run. A workload's name also selects all that its matrix expands to.
	Workloads []string
	Seed      uint64
	// Faults is the count for each cell. It excludes Duration, which is how long each cell goes on.
	Faults   int
	Duration time.Duration
	// Shard, from 1 to Shards, selects a part of the cells. Zero for both means all.
	Shard, Shards int

	// Out is the run's folder, which must be missing or empty unless Resume is set.
	Out string
	// Resume finishes the run in Out. The suite and all options that bear on the cells must be what they were.
	Resume bool
	// Gate is only stored, as history.Run.Gate, for the command that resumes the run.
	Gate []string
	// Parallel is how many versions run at once. Zero means as many as the machine has room for.
	Parallel int
	// NodeImage is the user's own node image. "{version}" in it stands for a version such as v1.34.3.
	NodeImage string
	// NodeRepository is a mirror of kindest/node.
	NodeRepository string
	// Keep leaves the clusters running for the next run.
	Keep bool
	// Progress may be nil.
	Progress io.Writer
	// Timing is history.Random, history.Worst or chaos.Both.
	Timing history.Timing
	// Baseline is the path of one that the run will be compared with. A cell that aims its faults then goes on until
	// that comparison is settled, within a bound, unless Faults or Duration is set.
	Baseline string
}
