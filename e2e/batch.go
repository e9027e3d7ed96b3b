package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kindsoak/internal/kubeversion"
	"kindsoak/internal/observe"
	"kindsoak/results/history"
)

// stagger keeps the cells' faults apart. Together, they would starve a small machine.
const stagger = 700 * time.Millisecond

// batch is what the cells on a cluster have in common.
type batch struct {
	runner
	site     site
	version  kubeversion.Version
	size     int
	observer *observe.Observer
	// settingUp holds back all load until no cell is still starting pods.
	settingUp sync.WaitGroup
	// drainTurn holds a token while a node is cordoned.
	drainTurn    chan struct{}
	leftCordoned atomic.Bool

	mu        sync.Mutex
	nextFault time.Time
}

func (r runner) runBatch(ctx context.Context, site site, plan batchPlan) error {
	plans := plan.runnable()
	b := &batch{runner: r, site: site, version: plan.version, size: len(plans), drainTurn: make(chan struct{}, 1)}
	failures := make([]error, len(plans))
	err := site.cluster.Clear(ctx)
	if err == nil {
		nodePorts := slices.ContainsFunc(plans, func(c cellPlan) bool { return c.id.Route == history.LoadBalancer })
		b.observer, err = observe.Start(ctx, site.cluster, nodePorts)
	}
	if err != nil {
		for i := 0; i < len(plans) && ctx.Err() == nil; i++ {
			failures[i] = r.recordUnmeasured(plans[i], err)
		}
		return errors.Join(failures...)
	}
	defer b.observer.Stop()

	cells := make([]*cell, len(plans))
	var names []string
	var running sync.WaitGroup
	b.settingUp.Add(len(plans))
	for i, plan := range plans {
		cells[i] = &cell{batch: b, cellPlan: plan}
		names = append(names, plan.id.Workload)
		running.Go(func() { failures[i] = cells[i].run(ctx) })
	}
	r.progress.Say(fmt.Sprintf("%s: measuring %s", plan.version, strings.Join(names, ", ")))
	r.progress.Show(func() string {
		var states []string
		for _, c := range cells {
			states = append(states, c.status())
		}
		return strings.Join(states, " | ")
	})
	defer r.progress.Show(nil)
	running.Wait()
	return errors.Join(failures...)
}

// takeTurn waits until a fault may start. The returned function ends the turn.
func (b *batch) takeTurn(ctx context.Context, kind history.FaultKind) (func(), error) {
	done := func() {}
	if kind == history.Drain {
		select {
		case b.drainTurn <- struct{}{}:
			done = func() { <-b.drainTurn }
		case <-ctx.Done():
			return done, ctx.Err()
		}
	}
	b.mu.Lock()
	wait := max(0, time.Until(b.nextFault))
	b.nextFault = time.Now().Add(wait + stagger)
	b.mu.Unlock()
	return done, sleep(ctx, wait)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
