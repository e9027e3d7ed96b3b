// Package cell measures one workload over one route, and writes all that happens to its history.
// It is given what it needs as values and small interfaces, and knows nothing of the run that it is part of.
package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kindsoak/chaos"
	"kindsoak/internal/base/plural"
	"kindsoak/internal/cluster"
	"kindsoak/internal/route"
	"kindsoak/internal/suite"
	"kindsoak/internal/traffic"
	"kindsoak/results/history"
	"kindsoak/workloads"
)

const flushEvery = 500 * time.Millisecond

// Config is what a cell is to measure.
type Config struct {
	ID     history.CellID
	Seed   uint64
	Load   suite.Load
	Faults suite.Faults
	// Duration, if set, replaces Faults.Count.
	Duration time.Duration
	// Rounds is how many times Faults.Count faults may be injected while the verdict is not settled. Zero means once.
	Rounds   int
	Replicas int
	// TestsRelease is set if each fault is a release of the user's own application, whose phases are measured.
	TestsRelease bool
	// SettleTimeout is how long the application may take to be drained or to settle. WarmUp is how long it may take to
	// serve once it is ready.
	SettleTimeout, WarmUp time.Duration
}

// Parts are what a cell measures with.
type Parts struct {
	Cluster  cluster.Cluster
	Observer cluster.Observer
	App      cluster.Installer
	Route    route.Route
	Traffic  traffic.Traffic
	Images   workloads.Images
	// Turns is shared by the cells of one cluster.
	Turns     *Turns
	History   *history.Writer
	Evaluator Evaluator
	// Scrub hides the application's secrets, and Say prints a line of progress.
	Scrub func(string) string
	Say   func(string)
}

// Cell is one measurement.
type Cell struct {
	Config
	Parts

	clock *cluster.Clock
	// namespace holds the harness's own pods.
	namespace string
	watch     cluster.Watch
	installed cluster.Installed
	path      route.Path
	aim       aim
	cycles    cycles
	// startLoad returns once requests are being sent, and stopLoad once the last has ended. underLoad sets both.
	startLoad, stopLoad func() error
	// suspect is set when there is a sign that the measurement may be broken.
	suspect atomic.Bool

	// faults counts those that have begun.
	faults atomic.Int64
	// faultsOver is set once no more will begin, which may be before the configured count.
	faultsOver atomic.Bool
}

// New returns a cell that is ready to run.
func New(config Config, parts Parts) *Cell {
	return &Cell{Config: config, Parts: parts, clock: parts.Observer.Clock()}
}

// Run closes the history, and returns an error only if that cannot be written. Every other failure goes into it.
func (c *Cell) Run(parent context.Context) error {
	setUpOver := sync.OnceFunc(c.Turns.settingUp.Done)
	defer setUpOver()
	ctx, abort := context.WithCancelCause(parent)
	defer abort(nil)
	go c.keepFlushing(ctx, abort)

	err := c.setUp(ctx, abort)
	setUpOver()
	if hook, failed := errors.AsType[*cluster.HookError](err); failed && ctx.Err() == nil {
		c.noteFailedHook(ctx, hook, c.installTimeout())
	}
	var end history.End
	if err == nil {
		c.Turns.settingUp.Wait()
		end.Planned, err = c.underLoad(ctx, abort, c.injectAll)
	}
	if err == nil {
		err = c.checkEnvironment(ctx)
	}
	// This also explains many a failure to start.
	if inspected := c.inspect(parent); err == nil {
		err = inspected
	}
	switch {
	case errors.Is(err, workloads.ErrSettingDropped):
		end.Skipped = err.Error()
	case err != nil && parent.Err() != nil:
		end.Planned = nil // Even if only the last checks are missing, the cell is not finished.
		c.note(history.Event{Kind: history.Problem, Detail: "the run was interrupted"})
	case err != nil:
		c.noteProblem(c.explain(parent, cmp.Or(context.Cause(ctx), err)))
	default:
		sent := c.Traffic.Progress()
		c.say(fmt.Sprintf("%s, %d of %d requests failed", plural.Count(c.faults.Load(), "fault"), sent.Failed, sent.Requests))
	}
	end.At = c.clock.Now()
	return c.History.Close(end)
}

func (c *Cell) inspect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	events, err := c.App.Inspect(ctx)
	for _, event := range events {
		if slices.Contains(c.cycles.failedHooks, event.Object) {
			continue
		}
		event.At, event.Source, event.Detail = c.clock.Now(), history.FromAPI, c.Scrub(event.Detail)
		c.History.Event(event)
	}
	return err
}

// keepFlushing limits how much of the history a kill can lose, and ends the cell if the history cannot be written.
func (c *Cell) keepFlushing(ctx context.Context, abort func(error)) {
	for cluster.Sleep(ctx, flushEvery) == nil {
		if err := c.History.Flush(); err != nil {
			abort(err)
		}
	}
}

// explain adds the underlying cause to an error: a broken cluster, or an application that does not start.
func (c *Cell) explain(ctx context.Context, err error) error {
	if errors.Is(err, errBrokenCluster) {
		return err
	}
	if damage := c.checkCluster(ctx); damage != nil {
		return errors.Join(damage, err)
	}
	if c.faults.Load() == 0 {
		return c.App.Explain(ctx, err)
	}
	return err
}

var errBrokenCluster = errors.New("the cluster broke")

func (c *Cell) checkCluster(ctx context.Context) error {
	if err := c.Cluster.CheckIntact(ctx); err != nil {
		return fmt.Errorf("%w: %w", errBrokenCluster, err)
	}
	return nil
}

// checkEnvironment looks for damage that invalidates a measurement without stopping it.
func (c *Cell) checkEnvironment(ctx context.Context) error {
	if c.Turns.leftCordoned.Load() {
		return errors.New("a neighbour's drain left a node cordoned")
	}
	if err := c.checkCluster(ctx); err != nil {
		return err
	}
	return c.Cluster.CheckHelpers(ctx, c.namespace)
}

// note records what the harness itself does.
func (c *Cell) note(event history.Event) {
	event.At, event.Source, event.Detail = c.clock.Now(), history.FromHarness, c.Scrub(event.Detail)
	if event.Pod != "" {
		event.Pod = c.watch.Named(event.Pod)
	}
	c.History.Event(event)
}

func (c *Cell) noteProblem(err error) {
	c.note(history.Event{Kind: history.Problem, Detail: err.Error()})
	first, _, _ := strings.Cut(err.Error(), "\n")
	c.say(first)
}

func (c *Cell) say(line string) { c.Say(c.ID.String() + ": " + c.Scrub(line)) }

func (c *Cell) target() chaos.Target {
	target := c.installed.Target
	target.DrainGrace, target.Machines, target.StepTimeout = c.Faults.DrainGrace, c.Observer.Machines(), c.deadline()
	// Under session affinity kube-proxy sends the one client to one pod, and stopping any other would lose nothing.
	// A proxy that chooses a pod for each request bypasses kube-proxy.
	if c.installed.SessionAffinity && !c.Route.Facts().Traits.PerRequest {
		target.Reached = c.reached
	}
	target.AwaitsAutoscaler = c.TestsRelease
	return target
}

func (c *Cell) routeLag() time.Duration { return c.Route.Facts().Lag }
