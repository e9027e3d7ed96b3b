package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kindsoak/internal/cluster"
	"kindsoak/internal/engine"
	"kindsoak/internal/kubeversion"
	"kindsoak/internal/nodeimage"
	"kindsoak/internal/progress"
	"kindsoak/internal/suite"
	"kindsoak/results"
	"kindsoak/results/history"
)

// runner carries out a Plan.
type runner struct {
	*Plan
	engine   engine.Info
	progress *progress.Printer
	// lent is a cluster that someone else will delete.
	lent *cluster.Cluster
}

// Run measures every cell, and leaves the histories in the plan's folder. A cell
// that cannot be measured records why, and the others go on. If ctx ends, Run
// deletes its cluster, leaves a folder that can be reported, and returns the context's error.
func (p *Plan) Run(ctx context.Context) error { return p.run(ctx, nil) }

// Series is for kindsoak's own commands. It lends the cluster of the plan's first cell to every plan that do runs.
func (p *Plan) Series(ctx context.Context, do func(run func(*Plan) error) error) error {
	info, err := engine.Ask(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	r := runner{p, info, progress.New(cmp.Or(p.options.Progress, io.Discard)), nil}
	defer r.progress.Close()
	c, err := r.startCluster(ctx, p.batches[0].version)
	if err != nil {
		return err
	}
	err = do(func(next *Plan) error { return next.run(ctx, c) })
	return errors.Join(err, r.release(ctx, c))
}

func (p *Plan) run(ctx context.Context, lent *cluster.Cluster) error {
	info, err := engine.Ask(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	o := p.options
	if err := claimFolder(o.Out); err != nil {
		return err
	}
	run := history.Run{Suite: o.suiteName(), Seed: o.Seed, Started: time.Now().UTC(), Replay: p.replay(), Shard: o.Shard, Shards: o.Shards, Cells: p.Cells()}
	if err := history.WriteRun(o.Out, run); err != nil {
		return err
	}
	r := runner{p, info, progress.New(cmp.Or(o.Progress, io.Discard)), lent}
	defer r.progress.Close()
	r.progress.Say(fmt.Sprintf("suite %s: %d cells, seed %d, histories in %s", o.Suite, len(run.Cells), o.Seed, o.Out))

	for left := p.batches; len(left) > 0 && ctx.Err() == nil; {
		same := slices.DeleteFunc(slices.Clone(left), func(b batchPlan) bool { return b.version != left[0].version })
		err, left = errors.Join(err, r.runVersion(ctx, same)), left[len(same):]
	}
	run.Closed = err == nil // After a full disk, a history that is cut short is not damage.
	return errors.Join(ctx.Err(), err, history.WriteRun(o.Out, run))
}

// claimFolder lets only one of two runs that start together have the folder.
func claimFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	err := os.Mkdir(filepath.Dir(history.Path(dir, history.CellID{})), 0o755)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("another run is writing to %s", dir)
	}
	return err
}

// runVersion runs batches of one version on one cluster.
func (r runner) runVersion(ctx context.Context, batches []batchPlan) error {
	var cells []cellPlan
	for _, batch := range batches {
		for _, cell := range batch.cells {
			if cell.unsupported == "" {
				cells = append(cells, cell)
			} else if err := r.recordUnmeasured(cell, nil); err != nil {
				return err
			}
		}
	}
	if len(cells) == 0 {
		return nil
	}
	site, err := r.prepare(ctx, batches[0].version, cells)
	if err != nil && ctx.Err() == nil {
		r.progress.Say(err.Error())
		var failures []error
		for _, cell := range cells {
			failures = append(failures, r.recordUnmeasured(cell, err))
		}
		return errors.Join(append(failures, r.release(ctx, site.cluster))...)
	}
	var failure error
	for _, batch := range batches {
		if ctx.Err() == nil && len(batch.runnable()) > 0 {
			failure = errors.Join(failure, r.runBatch(ctx, site, batch))
		}
	}
	if ctx.Err() == nil && r.troubled(cells) {
		r.progress.Say("keeping the nodes' logs in " + r.logDir(batches[0].version))
		failure = errors.Join(failure, exportLogs(ctx, site.cluster, r.logDir(batches[0].version), cells))
	}
	return errors.Join(failure, r.release(ctx, site.cluster))
}

func (r runner) troubled(cells []cellPlan) bool {
	return slices.ContainsFunc(cells, func(plan cellPlan) bool {
		cell, err := results.ReadCell(history.Path(r.options.Out, plan.id))
		return err != nil || cell.Verdict == results.Fail || cell.Verdict == results.Invalid
	})
}

func (r runner) logDir(version kubeversion.Version) string {
	return filepath.Join(r.options.Out, "logs", version.String())
}

func (r runner) release(ctx context.Context, c *cluster.Cluster) error {
	switch {
	case c == nil || c == r.lent:
		return nil
	case r.options.Keep:
		if ctx.Err() != nil {
			r.progress.Say("removing the cells' pods")
		}
		// The next run would not know what is left on it.
		if err := c.Clear(context.WithoutCancel(ctx)); err != nil {
			return errors.Join(fmt.Errorf("the cluster cannot be kept: %w", err), c.Delete(ctx))
		}
		r.progress.Say(fmt.Sprintf("cluster %s: kept; its kubeconfig is %s", c.Name(), c.Kubeconfig()))
		return c.Keep()
	}
	r.progress.Say(fmt.Sprintf("cluster %s: deleting", c.Name()))
	return c.Delete(ctx)
}

func (r runner) startCluster(ctx context.Context, version kubeversion.Version) (*cluster.Cluster, error) {
	if r.lent != nil && r.lent.Spec.Equal(clusterSpec(r.cluster, version, r.lent.Spec.Image)) {
		return r.lent, nil
	}
	image, err := nodeimage.Choose(ctx, nodeimage.Request{
		Version: version, Arch: r.engine.Arch(), Given: r.options.NodeImage, Repository: r.options.NodeRepository, Say: r.progress.Say,
	})
	if err != nil {
		return nil, err
	}
	return cluster.Start(ctx, clusterSpec(r.cluster, version, image), cluster.Options{Engine: r.engine, LogDir: r.logDir(version), Say: r.progress.Say})
}

func clusterSpec(shape suite.Cluster, version kubeversion.Version, image nodeimage.Image) cluster.Spec {
	return cluster.Spec{
		Version: version, Image: image, Workers: shape.Workers,
		ProxyMode: shape.KubeProxy.Mode, MinSyncPeriod: shape.KubeProxy.MinSyncPeriod, FeatureGates: shape.FeatureGates,
	}
}

// recordUnmeasured writes the history of a cell that was skipped, or that cause kept from starting.
func (r runner) recordUnmeasured(cell cellPlan, cause error) error {
	w, err := history.Create(r.options.Out, history.Header{CellID: cell.id, Start: time.Now().UTC()})
	if err != nil {
		return err
	}
	if cause != nil {
		w.Event(history.Event{Kind: history.Problem, Source: history.FromHarness, Detail: cell.scrub(cause.Error())})
	}
	return w.Close(history.End{Skipped: cell.unsupported})
}
