package e2e

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kindsoak/internal/base/kubeversion"
	"kindsoak/internal/observe"
	"kindsoak/results/history"
)

// batch is what the cells on a cluster have in common.
type batch struct {
	runner
	site     site
	version  kubeversion.Version
	size     int
	observer *observe.Observer
	// settingUp holds back all load until no cell is still starting pods.
	settingUp    sync.WaitGroup
	turns        *turns
	leftCordoned atomic.Bool
}

func (r runner) runBatch(ctx context.Context, site site, plan batchPlan) {
	plans := plan.runnable()
	b := &batch{runner: r, site: site, version: plan.version, size: len(plans), turns: newTurns(r.cluster.FaultSpacing, len(plans))}
	slowest := slices.MaxFunc(plans, func(a, b cellPlan) int { return cmp.Compare(a.Load.Timeout, b.Load.Timeout) })
	err := cmp.Or(site.cluster.Clear(ctx), site.cluster.ShareCPU(ctx, len(plans)), site.cluster.ShortenConnectionTracking(ctx, slowest.Load.Timeout))
	if err == nil {
		nodePorts := slices.ContainsFunc(plans, func(c cellPlan) bool { return c.id.Route == history.LoadBalancer })
		b.observer, err = observe.Start(ctx, site.cluster, nodePorts)
	}
	if err != nil {
		r.giveUp(ctx, plans, err)
		return
	}
	defer b.observer.Stop()

	cells := make([]*cell, len(plans))
	var names []string
	var running sync.WaitGroup
	b.settingUp.Add(len(plans))
	for i, plan := range plans {
		cells[i] = &cell{batch: b, cellPlan: plan}
		names = append(names, plan.id.Workload)
		running.Go(func() { r.folder.noteUnwritten(plan, cells[i].run(ctx)) })
	}
	r.progress.Say(fmt.Sprintf("%s: measuring %s", plan.version, strings.Join(names, ", ")))
	hide := r.progress.Show(func() string {
		var states []string
		for _, c := range cells {
			states = append(states, c.status())
		}
		return strings.Join(states, " | ")
	})
	defer hide()
	running.Wait()
}
