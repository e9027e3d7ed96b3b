package run

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"kindsoak/internal/base/progress"
	"kindsoak/internal/cluster"
	"kindsoak/internal/run/cell"
	"kindsoak/internal/traffic"
	"kindsoak/results/history"
)

// runBatch measures the cells that share a cluster at one time.
func (r runner) runBatch(ctx context.Context, c testCluster, batch batchPlan) {
	plans := batch.runnable()
	hide := r.progress.Show(func() progress.Status {
		return progress.Status{Text: "waiting for the cluster to be cleared and watched"}
	})
	observer, stop, err := readyFor(ctx, c, plans)
	hide()
	if err != nil {
		r.giveUp(ctx, plans, err)
		return
	}
	defer stop()

	var names []string
	watch := &batchWatch{part: r.partOf(batch), duration: r.options.Duration}
	var running sync.WaitGroup
	turns := cell.NewTurns(r.cluster.FaultSpacing, len(plans), c.ShareCPU)
	for _, plan := range plans {
		installer, config := c.installer(plan.app), r.fitToBaseline(r.cellConfig(plan))
		header := r.header(plan, len(plans), c.nodeImage())
		header.Start = observer.Clock().Start().UTC()
		// Only the user's own application is tested as a release. A built-in workload's redeploy is a plain fault.
		if config.TestsRelease = plan.App != nil && installer.HasUpgrade(); config.TestsRelease {
			header.Evidence, header.NoRollback = append(header.Evidence, history.ReleaseEvents), plan.Faults.NoRollback
		}
		writer, err := r.out.create(plan, header)
		if err != nil {
			r.out.noteUnwritten(plan, err)
			turns.Withdraw()
			continue
		}
		measured := cell.New(config, cell.Parts{
			Cluster: c, Observer: observer, App: installer, Route: plan.route, Traffic: traffic.Of(plan.Load),
			Images: c.images(), Turns: turns, History: writer, Scrub: plan.app.Scrub, Say: r.sayFor(plan),
			Evaluator: evaluator{history: r.out.pathOf(plan), against: r.baseline, cells: r.cellsOfAllShards},
		})
		watched := &watchedCell{gauge: measured}
		names, watch.cells = append(names, plan.Name), append(watch.cells, watched)
		running.Go(func() {
			defer watched.ended.Store(true)
			r.out.noteUnwritten(plan, measured.Run(ctx))
		})
	}
	r.progress.Say(fmt.Sprintf("%s: measuring %s", batch.version, strings.Join(names, ", ")))
	for _, plan := range plans {
		for _, note := range plan.Notes {
			r.progress.Say(plan.app.Scrub(note))
		}
	}
	hide = r.progress.Show(func() progress.Status { return watch.status(time.Now()) })
	defer hide()
	running.Wait()
}

// readyFor clears the cluster, sets its CPU shares and connection tracking for the cells, and begins to observe it.
func readyFor(ctx context.Context, c testCluster, plans []cellPlan) (observer cluster.Observer, stop func(), err error) {
	var timeout time.Duration
	var nodePorts bool
	for _, plan := range plans {
		timeout, nodePorts = max(timeout, plan.Load.Timeout), nodePorts || plan.route.Facts().NodePorts
	}
	if err := c.Clear(ctx); err != nil {
		return nil, nil, err
	}
	if err := c.ShareCPU(ctx, len(plans), true); err != nil {
		return nil, nil, err
	}
	if err := c.ShortenConnectionTracking(ctx, timeout); err != nil {
		return nil, nil, err
	}
	return c.observe(ctx, nodePorts)
}

// sayFor prints nothing for a finished cell, which --resume runs again only to load the cluster as before.
func (r runner) sayFor(plan cellPlan) func(string) {
	if plan.finished {
		return func(string) {}
	}
	return r.progress.Say
}

func (r runner) cellConfig(plan cellPlan) cell.Config {
	return cell.Config{
		ID: plan.id, Seed: r.options.Seed, Load: plan.Load, Faults: plan.Faults, Duration: r.options.Duration,
		Replicas: plan.Spec.Replicas, SettleTimeout: plan.app.SettleTimeout(),
		WarmUp: plan.Spec.WarmUp.BeforeListen + plan.Spec.WarmUp.AfterListen,
	}
}
