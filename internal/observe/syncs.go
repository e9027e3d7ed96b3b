package observe

import (
	"time"

	"kindsoak/internal/agent/watcher"
	"kindsoak/internal/cluster"
	"kindsoak/results/history"
)

// The time of a sync is exact at either pace. The quick one reports it sooner, which aiming needs, and costs CPU.
const (
	usualPace = 200 * time.Millisecond
	quickPace = 10 * time.Millisecond
)

func (c *namespaceWatch) FollowSyncs(node string) cluster.Syncs {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	p := c.observer.watchers[node]
	p.syncsFor = append(p.syncsFor, c)
	p.send(watcher.Command{Syncs: usualPace})
	return p
}

// resumeSyncs asks a restarted watcher for the syncs that the one before it was asked for.
func (o *Observer) resumeSyncs(p *nodeWatcher) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(p.syncsFor) > 0 {
		p.send(watcher.Command{Syncs: usualPace})
	}
}

func (p *nodeWatcher) Last() (time.Time, <-chan struct{}) { return p.syncs.Last() }

func (p *nodeWatcher) Hurry() (relax func()) {
	p.send(watcher.Command{Syncs: quickPace})
	return func() { p.send(watcher.Command{Syncs: usualPace}) }
}

func (p *nodeWatcher) onSync(clock *cluster.Clock, at time.Time) {
	p.syncs.Beat(clock.LocalAt(at))
	for _, cell := range p.syncsFor {
		cell.Record(at, history.Event{Kind: history.RouteSynced, Source: history.FromProxy, Node: p.node})
	}
}
