package observe

import (
	"net/netip"
	"slices"

	"kindsoak/internal/cluster/kindcluster"
	"kindsoak/results/history"
)

func (c *namespaceWatch) FollowCalls(node string, callers []netip.Addr) {
	o := c.observer
	onLine := func(line string) {
		if e, seen, ok := parseFlow(line); ok && (slices.Contains(callers, e.from.Addr()) || c.isCaller(e.from.Addr())) {
			c.onCall(seen)
		}
	}
	o.follow(o.ctx, kindcluster.Node{Name: node}, onLine, trackConnections...)
}

// onCall records a pod's first call and those after its deletion. The rest explain nothing, and may be very many.
func (c *namespaceWatch) onCall(call flow) {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	name := c.byAddress[call.behind]
	pod := c.pods[name]
	if pod == nil {
		return
	}
	c.lastCalled = name
	if !pod.called || pod.deleted {
		pod.called = true
		c.Record(call.at, history.Event{Kind: history.Called, Source: history.FromKernel, Pod: name})
	}
}

func (c *namespaceWatch) LastCalled() string {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	return c.lastCalled
}
