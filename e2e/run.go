package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"kindsoak/internal/base/progress"
	"kindsoak/internal/cluster"
	"kindsoak/internal/cluster/doctor"
	"kindsoak/internal/cluster/engine"
)

// runner carries out a Plan.
type runner struct {
	*Plan
	engine   engine.Info
	progress *progress.Printer
	folder   *folder
	// lent is a cluster that someone else will delete.
	lent *cluster.Cluster
	// crowdedBy is as in history.Conditions.
	crowdedBy int
}

// Run measures every cell, and leaves the histories in the plan's folder. A cell
// that cannot be measured records why, and the others go on. If ctx ends, Run
// deletes its clusters, leaves a folder that can be reported, and returns the context's error.
func (p *Plan) Run(ctx context.Context) error { return p.run(ctx, nil) }

// Series is for kindsoak's own commands. It lends the cluster of the plan's first cell to every plan that do runs.
func (p *Plan) Series(ctx context.Context, do func(run func(*Plan) error) error) error {
	r, err := p.newRunner(ctx)
	if err != nil {
		return err
	}
	defer r.progress.Close()
	spec, err := r.chooseCluster(ctx, p.batches[0].version)
	if err != nil {
		return err
	}
	c, err := r.startCluster(ctx, spec)
	if err != nil {
		return err
	}
	err = do(func(next *Plan) error { return next.run(ctx, c) })
	return errors.Join(err, r.release(ctx, c))
}

func (p *Plan) newRunner(ctx context.Context) (runner, error) {
	info, err := engine.Ask(ctx)
	if err != nil {
		return runner{}, cmp.Or(ctx.Err(), err)
	}
	return runner{Plan: p, engine: info, progress: progress.New(cmp.Or(p.options.Progress, io.Discard))}, nil
}

func (p *Plan) run(ctx context.Context, lent *cluster.Cluster) (err error) {
	r, err := p.newRunner(ctx)
	if err != nil {
		return err
	}
	defer r.progress.Close()
	if r.folder, err = p.claimFolder(); err != nil {
		return err
	}
	defer func() { err = errors.Join(ctx.Err(), err, r.folder.close()) }()
	o := p.options
	r.lent = lent
	r.progress.Say(fmt.Sprintf("suite %s: %d cells, seed %d, histories in %s", o.Suite, len(p.Cells()), o.Seed, o.Out))
	if o.Resume {
		if err := r.takeStock(ctx); err != nil {
			return err
		}
	}
	return r.runVersions(ctx)
}

func (r runner) runVersions(ctx context.Context) error {
	versions := r.byVersion()
	room, limit := doctor.Room(r.engine, r.cluster.Workers+1)
	lanes := min(cmp.Or(r.options.Parallel, room), len(versions))
	if lanes > room {
		r.crowdedBy = lanes
		r.progress.Say(fmt.Sprintf("warning: running %d clusters at once, where there is %s for %d", lanes, limit, room))
	} else if lanes > 1 {
		r.progress.Say(fmt.Sprintf("running %d versions at once", lanes))
	}
	// Building an image beside a measurement would spoil it, so all are built first.
	prepared := make(chan *versionRun, len(versions))
	for _, batches := range versions {
		prepared <- r.prepare(ctx, batches)
	}
	close(prepared)
	failures := make([]error, lanes)
	var running sync.WaitGroup
	for lane := range lanes {
		running.Go(func() {
			for version := range prepared {
				failures[lane] = errors.Join(failures[lane], version.run(ctx))
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}
