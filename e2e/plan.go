package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kindsoak/internal/app/deploy"
	"kindsoak/internal/base/kubeversion"
	"kindsoak/internal/suite"
	"kindsoak/results/history"
)

const (
	maxCells    = 1000
	maxDuration = 72 * time.Hour
	// maxSeed is the largest number that every reader of JSON keeps exact.
	maxSeed = 1<<53 - 1
)

// Plan is a run whose input has been checked.
type Plan struct {
	options Options
	cluster suite.Cluster
	batches []batchPlan
	// command is the arguments that name what is run.
	command []string
}

// batchPlan is the cells that share a cluster at one time.
type batchPlan struct {
	version kubeversion.Version
	cells   []cellPlan
}

type cellPlan struct {
	suite.Workload
	id history.CellID
	// unsupported is why the version cannot run the cell, or "".
	unsupported string
	// finished is set if an earlier part of the run measured the cell. It may run again, as company for its neighbours.
	finished bool
}

// NewPlan reads the suite and checks the options. It starts nothing, and each of its errors is one of input.
func NewPlan(options Options) (*Plan, error) {
	s, err := readSuite(options.Suite)
	if err != nil {
		return nil, err
	}
	return PlanOf(options, s, "run", options.Suite)
}

// PlanOf is NewPlan for kindsoak's own commands, which make their suites themselves.
func PlanOf(options Options, s suite.Suite, command ...string) (*Plan, error) {
	s.Workloads = slices.Clone(s.Workloads)
	if err := cmp.Or(options.check(), options.apply(s.Workloads)); err != nil {
		return nil, err
	}
	p := &Plan{options: options, cluster: s.Cluster, command: command}
	p.divide(s.Workloads)
	if cells := len(p.Cells()); cells > maxCells {
		return nil, fmt.Errorf("%s: versions × workloads × routes come to %d cells, and a run may have at most %d", options.Suite, cells, maxCells)
	}
	if options.Shards > 0 {
		// Whole batches, so that a cell has the same neighbours as in an undivided run.
		p.batches = p.batches[len(p.batches)*(options.Shard-1)/options.Shards : len(p.batches)*options.Shard/options.Shards]
	}
	if options.Resume {
		if err := p.checkResumable(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (o Options) check() error {
	switch {
	case o.Faults < 0 || o.Faults > suite.MaxFaults:
		return fmt.Errorf("the number of faults must be from 1 to %d", suite.MaxFaults)
	case o.Duration < 0 || o.Duration > maxDuration:
		return fmt.Errorf("the duration must be positive, and at most %s", maxDuration)
	case o.Faults > 0 && o.Duration > 0:
		return errors.New("give a number of faults or a duration, not both")
	case o.Seed > maxSeed:
		return fmt.Errorf("the seed must be at most %d", uint64(maxSeed))
	case o.Shard < min(1, o.Shards) || o.Shard > o.Shards || o.Shards < 0 || o.Shards > maxCells:
		return fmt.Errorf("there is no shard %d/%d: they count from 1, and there are at most %d", o.Shard, o.Shards, maxCells)
	case o.Parallel < 0:
		return errors.New("the number of versions that run at once cannot be negative")
	case o.Out == "":
		return errors.New("a run needs a folder to write to")
	case o.Resume:
		return nil
	}
	return checkEmpty(o.Out)
}

func (o Options) omits(cell cellPlan) bool {
	return len(o.Workloads) > 0 && !slices.Contains(o.Workloads, cell.Name) && !slices.Contains(o.Workloads, cell.Family)
}

// apply lays the options over the workloads.
func (o Options) apply(all []suite.Workload) error {
	var versions []kubeversion.Version
	for _, text := range o.Kubernetes {
		version, err := kubeversion.Parse(text)
		if err != nil {
			return err
		}
		versions = append(versions, version)
	}
	var names, known []string
	for i := range all {
		w := &all[i]
		names, known = append(names, w.Name), append(known, w.Name, w.Family)
		if len(versions) > 0 {
			w.Kubernetes = versions
		}
		w.Faults.Count = cmp.Or(o.Faults, w.Faults.Count)
		if w.App != nil && !o.omits(cellPlan{Workload: *w}) {
			newest := slices.MaxFunc(w.Kubernetes, kubeversion.Version.Compare)
			if err := cmp.Or(w.App.Set.Check(newest.Minor), deploy.CheckImageNames(w.App)); err != nil {
				return err
			}
		}
	}
	for _, name := range o.Workloads {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has no workload %q (it has %s)", o.Suite, name, strings.Join(names, ", "))
		}
	}
	return nil
}

// divide depends on the suite alone, and never on the machine's load: neighbours widen each other's loss windows.
func (p *Plan) divide(workloads []suite.Workload) {
	var versions []kubeversion.Version
	for _, w := range workloads {
		versions = append(versions, w.Kubernetes...)
	}
	slices.SortFunc(versions, kubeversion.Version.Compare)
	for _, version := range slices.Compact(versions) {
		var cells []cellPlan
		for _, w := range workloads {
			for _, route := range w.Routes {
				if slices.Contains(w.Kubernetes, version) {
					id := history.CellID{Kubernetes: version.String(), Workload: w.Name, Route: route}
					cells = append(cells, cellPlan{Workload: w, id: id, unsupported: p.unsupported(w, version)})
				}
			}
		}
		for _, batch := range group(cells, p.cluster.CellsAtOnce) {
			// Choosing workloads must not bring together those that the suite keeps apart.
			if batch = slices.DeleteFunc(batch, p.options.omits); len(batch) > 0 {
				p.batches = append(p.batches, batchPlan{version, batch})
			}
		}
	}
}

// group leaves a user's application alone on its cluster, since it keeps its own namespaces and ports.
func group(cells []cellPlan, size int) [][]cellPlan {
	var groups [][]cellPlan
	for i, cell := range cells {
		if last := len(groups) - 1; i == 0 || len(groups[last]) == size || cell.App != nil || cells[i-1].App != nil {
			groups = append(groups, []cellPlan{cell})
		} else {
			groups[last] = append(groups[last], cell)
		}
	}
	return groups
}

func (p *Plan) unsupported(w suite.Workload, version kubeversion.Version) string {
	reason := cmp.Or(p.cluster.Unsupported(version), w.Spec.Unsupported(version.Minor, p.cluster.FeatureGates))
	if reason == "" && w.Revision != nil {
		return w.Revision.Unsupported(version.Minor, p.cluster.FeatureGates)
	}
	return reason
}

// runnable returns the cells that the version supports, unless all of those are finished.
func (b batchPlan) runnable() []cellPlan {
	cells := slices.DeleteFunc(slices.Clone(b.cells), func(cell cellPlan) bool { return cell.unsupported != "" })
	if !slices.ContainsFunc(cells, func(cell cellPlan) bool { return !cell.finished }) {
		return nil
	}
	return cells
}

// byVersion returns the batches of each version.
func (p *Plan) byVersion() [][]batchPlan {
	var versions [][]batchPlan
	for i, batch := range p.batches {
		if i == 0 || batch.version != p.batches[i-1].version {
			versions = append(versions, nil)
		}
		versions[len(versions)-1] = append(versions[len(versions)-1], batch)
	}
	return versions
}

// Cells returns the run's cells, in the order in which they run.
func (p *Plan) Cells() []history.CellID {
	var ids []history.CellID
	for _, batch := range p.batches {
		for _, cell := range batch.cells {
			ids = append(ids, cell.id)
		}
	}
	return ids
}

// replay returns the arguments of the command that repeats all shards of the run.
func (p *Plan) replay() []string {
	o := p.options
	args := append(slices.Clone(p.command), "--seed", strconv.FormatUint(o.Seed, 10))
	add := func(set bool, flag, value string) {
		if set {
			args = append(args, flag, value)
		}
	}
	add(len(o.Kubernetes) > 0, "--k8s", strings.Join(o.Kubernetes, ","))
	add(len(o.Workloads) > 0, "--workload", strings.Join(o.Workloads, ","))
	add(o.Faults > 0, "--faults", strconv.Itoa(o.Faults))
	add(o.Duration > 0, "--duration", o.Duration.String())
	add(o.NodeImage != "", "--node-image", o.NodeImage)
	add(o.NodeRepository != "", "--node-repository", o.NodeRepository)
	return args
}
