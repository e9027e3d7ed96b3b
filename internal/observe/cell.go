package observe

import (
	"context"
	"net/netip"
	"time"

	"kindsoak/results/history"
)

// Cell is the observer's view of one namespace. The Observer's lock guards it.
type Cell struct {
	observer *Observer
	record   func(history.Event)
	fail     func(error)

	pods      map[string]*podState
	byAddress map[netip.Addr]string
	// slices holds each EndpointSlice's pods.
	slices     map[string]map[string]history.Endpoint
	lastChange history.Micros
}

type podState struct {
	ready, deleted bool
	node           string
	// gone is zero while the object exists.
	gone history.Micros
}

// Watch records what happens to the pods that selector matches, in a namespace that is still empty.
// fail is told if the observer loses sight of them. Neither function may call the observer.
func (o *Observer) Watch(ctx context.Context, namespace, selector string, record func(history.Event), fail func(error)) (*Cell, error) {
	c := &Cell{
		observer: o, record: record, fail: fail,
		pods: map[string]*podState{}, byAddress: map[netip.Addr]string{}, slices: map[string]map[string]history.Endpoint{},
	}
	o.mu.Lock()
	o.cells[namespace] = c
	lost := o.lost
	o.mu.Unlock()
	if lost != nil {
		return nil, lost
	}
	client := o.cluster.Client
	if err := watchAPI(ctx, c, client.CoreV1().Pods(namespace), selector, c.onPod); err != nil {
		return nil, err
	}
	if err := watchAPI(ctx, c, client.DiscoveryV1().EndpointSlices(namespace), "", c.onSlice); err != nil {
		return nil, err
	}
	return c, watchAPI(ctx, c, client.CoreV1().Events(namespace), "", c.onEvent)
}

// Record adds an event that was learnt of elsewhere, with a timestamp from a node.
func (c *Cell) Record(at time.Time, event history.Event) {
	event.At = c.observer.Clock.At(at)
	c.record(event)
}

// LastChange returns when the Service's endpoints last changed.
func (c *Cell) LastChange() history.Micros {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	return c.lastChange
}

// Lingering returns a deleted pod that still has a process, or "".
func (c *Cell) Lingering() string {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	for _, container := range c.observer.containers {
		if pod := c.pods[container.pod]; container.cell == c && pod != nil && pod.deleted && container.started && !container.exited {
			return container.pod
		}
	}
	return ""
}

// PodBehind returns the pod to which a node's kernel sent a connection that was opened at about the given time.
func (c *Cell) PodBehind(from, to netip.AddrPort, opened time.Time) (string, bool) {
	address, found := c.observer.flows.find(from, to, opened)
	if !found {
		return "", false
	}
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	pod, found := c.byAddress[address]
	return pod, found
}
