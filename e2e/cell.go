package e2e

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kindsoak/chaos"
	"kindsoak/internal/agent/load"
	"kindsoak/internal/app/deploy"
	"kindsoak/internal/observe"
	"kindsoak/internal/suite"
	"kindsoak/results/history"
	"kindsoak/workloads"
)

const (
	// maxClockStep is far below the length of the windows being measured.
	maxClockStep = 100 * time.Millisecond
	flushEvery   = 500 * time.Millisecond
)

// cell measures one workload over one route.
type cell struct {
	*batch
	cellPlan

	history *history.Writer
	watch   *observe.Cell
	target  chaos.Target
	traffic *traffic
	// namespace holds the harness's own pods, and a built-in workload.
	namespace string
	// installed is nil for a built-in workload.
	installed *deploy.Installation

	faults, requests, failed atomic.Int64
}

// run returns an error only if the history cannot be written. Every other failure goes into it.
func (c *cell) run(parent context.Context) error {
	ready := sync.OnceFunc(c.settingUp.Done)
	defer ready()
	var err error
	if c.history, err = c.folder.create(c.cellPlan, c.header()); err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	go c.keepFlushing(ctx, abort)

	err = c.setUp(ctx, abort)
	ready()
	var end history.End
	if err == nil {
		c.settingUp.Wait()
		end.Planned, err = c.traffic.during(ctx, abort, c.injectAll)
	}
	if err == nil {
		err = c.checkRig(ctx)
	}
	switch {
	case errors.Is(err, workloads.ErrSettingDropped):
		end.Skipped = err.Error()
	case err != nil && parent.Err() != nil:
		end.Planned = nil // Even if only the last checks are missing, the cell is not finished.
		c.note(history.Event{Kind: history.Problem, Detail: "the run was interrupted"})
	case err != nil:
		err = c.explain(parent, cmp.Or(context.Cause(ctx), err))
		c.note(history.Event{Kind: history.Problem, Detail: err.Error()})
		first, _, _ := strings.Cut(c.scrub(err.Error()), "\n")
		c.progress.Say(fmt.Sprintf("%s: %s", c.id, first))
	case c.finished: // It was only company.
	default:
		c.progress.Say(fmt.Sprintf("%s: %d faults, %d of %d requests failed", c.id, c.faults.Load(), c.failed.Load(), c.requests.Load()))
	}
	end.At = c.observer.Clock.Now()
	return c.history.Close(end)
}

// keepFlushing bounds what a kill can take from the history, and ends the cell if it cannot be written.
func (c *cell) keepFlushing(ctx context.Context, abort func(error)) {
	for sleep(ctx, flushEvery) == nil {
		if err := c.history.Flush(); err != nil {
			abort(err)
		}
	}
}

// explain looks for what is behind the first sign of trouble.
func (c *cell) explain(ctx context.Context, err error) error {
	if errors.Is(err, errBrokenCluster) {
		return err
	}
	if damage := c.checkCluster(ctx); damage != nil {
		return errors.Join(damage, err)
	}
	if c.installed != nil && c.faults.Load() == 0 {
		return c.installed.Explain(ctx, err)
	}
	return err
}

var errBrokenCluster = errors.New("the cluster broke")

func (c *cell) checkCluster(ctx context.Context) error {
	if err := c.site.cluster.CheckIntact(ctx); err != nil {
		return fmt.Errorf("%w: %w", errBrokenCluster, err)
	}
	return nil
}

// checkRig looks for what spoils a measurement without stopping it.
func (c *cell) checkRig(ctx context.Context) error {
	if step := c.observer.Clock.Step(); step > maxClockStep {
		return fmt.Errorf("the machine's clock jumped by %s", step.Round(time.Millisecond))
	}
	if c.leftCordoned.Load() {
		return errors.New("a neighbour's drain left a node cordoned")
	}
	if err := c.checkCluster(ctx); err != nil {
		return err
	}
	return c.site.cluster.CheckHelpers(ctx, c.namespace)
}

// note records what the harness itself does.
func (c *cell) note(event history.Event) {
	event.At, event.Source = c.observer.Clock.Now(), history.FromHarness
	if event.Detail = c.scrub(event.Detail); event.Pod != "" {
		event.Pod = c.watch.Named(event.Pod)
	}
	c.history.Event(event)
}

func (c *cell) routeLag() time.Duration {
	return c.Proxies.Lag(c.id.Route, c.cluster.KubeProxy.MinSyncPeriod)
}

func (c *cell) header() history.Header {
	var protocol load.Protocol
	if c.Load.Protocol != load.HTTP {
		protocol = c.Load.Protocol
	}
	var spacing string
	if c.cluster.FaultSpacing != suite.DefaultCluster().FaultSpacing {
		spacing = c.cluster.FaultSpacing.String()
	}
	return history.Header{
		CellID: c.id, Start: c.observer.Clock.Start.UTC(), Expect: c.Expect.On(c.version), RouteLag: history.MicrosOf(c.routeLag()),
		Conditions: history.Conditions{
			Rate: c.Load.Rate, Method: c.Load.Method, Path: c.scrub(c.Load.Path), Timeout: c.Load.Timeout.String(), Protocol: string(protocol),
			ProxyMode: c.cluster.KubeProxy.Mode, MinSyncPeriod: c.cluster.KubeProxy.MinSyncPeriod.String(),
			FeatureGates: c.cluster.Gates(), RouteSettings: c.Proxies.Describe(c.id.Route),
			Workers: c.cluster.Workers, Replicas: c.Spec.Replicas, CellsSharing: c.size,
			FaultMix: c.Faults.Mix.String(), FaultGap: fmt.Sprintf("%s-%s", c.Faults.Gap.Min, c.Faults.Gap.Max),
			FaultSpacing: spacing, CPUs: c.engine.CPUs, CrowdedBy: c.crowdedBy, NodeImage: string(c.site.cluster.Spec.Image.Origin),
		},
	}
}

func (c *cell) status() string {
	if c.requests.Load() == 0 {
		return c.id.Workload + " starting"
	}
	of := ""
	if c.options.Duration == 0 {
		of = fmt.Sprintf("/%d", c.Faults.Count)
	}
	return fmt.Sprintf("%s fault %d%s, %d failed", c.id.Workload, c.faults.Load(), of, c.failed.Load())
}
