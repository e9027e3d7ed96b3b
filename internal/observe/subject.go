package observe

import (
	"context"
	"net/netip"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"

	"kindsoak/internal/cluster"
	"kindsoak/results/history"
)

// namespaceWatch implements cluster.Watch, for one namespace. The Observer's lock guards it.
type namespaceWatch struct {
	observer *Observer
	subject  cluster.Subject
	record   func(history.Event)
	fail     func(error)
	// hold, if set, is called for each deletion by a controller.
	hold func(node string)

	pods      map[string]*podState
	byAddress map[netip.Addr]string
	// latest holds the history's name for the newest pod of each name, where names recur.
	latest map[string]string
	// slices holds each EndpointSlice's pods.
	slices map[string]map[string]history.Endpoint
	// port is the name that the Service's port has now, and lastSlices are the objects, for when that changes.
	port       string
	lastSlices map[string]*discoveryv1.EndpointSlice
	lastChange history.Micros
	lastCalled string
	release    releaseWatch
}

type podState struct {
	ready, deleted bool
	called         bool
	node           string
	release        history.Release
	containers     []history.Container
	// port is the one that load goes to, once the pod has been an endpoint.
	port uint16
	// gone is zero while the object exists.
	gone history.Micros
}

// Watch is as in cluster.Observer.
func (o *Observer) Watch(
	ctx context.Context, subject cluster.Subject, record func(history.Event), fail func(error),
) (cluster.Watch, error) {
	c := &namespaceWatch{
		observer: o, subject: subject, fail: fail, latest: map[string]string{},
		pods: map[string]*podState{}, byAddress: map[netip.Addr]string{},
		slices: map[string]map[string]history.Endpoint{},
		port:   subject.Ports[0], lastSlices: map[string]*discoveryv1.EndpointSlice{},
	}
	if subject.TestsRelease {
		c.release = newReleaseWatch()
	}
	c.record = func(event history.Event) {
		event.Detail = clip(c.scrub(event.Detail)) // In this order, or half a secret could remain.
		record(event)
	}
	namespace := subject.Namespace
	o.mu.Lock()
	o.cells[namespace] = c
	lost := o.lost
	o.mu.Unlock()
	if lost != nil {
		return nil, lost
	}
	client := o.cluster.Client
	if err := watchAPI(ctx, c, client.CoreV1().Pods(namespace), subject.Selector, c.onPod); err != nil {
		return nil, err
	}
	if len(subject.Ports) > 1 {
		if err := watchAPI(ctx, c, client.CoreV1().Services(namespace), "", c.onService); err != nil {
			return nil, err
		}
	}
	if subject.TestsRelease {
		if err := c.watchRelease(ctx); err != nil {
			return nil, err
		}
	}
	ofService := discoveryv1.LabelServiceName + "=" + subject.Service
	if err := watchAPI(ctx, c, client.DiscoveryV1().EndpointSlices(namespace), ofService, c.onSlice); err != nil {
		return nil, err
	}
	return c, watchAPI(ctx, c, client.CoreV1().Events(namespace), "", c.onEvent)
}

func (c *namespaceWatch) scrub(text string) string {
	if c.subject.Scrub == nil {
		return text
	}
	return c.subject.Scrub(text)
}

// nameOf returns a pod's name in the history. Without a uid, it means the newest pod of that name.
func (c *namespaceWatch) nameOf(name string, uid types.UID) string {
	switch {
	case !c.subject.NamesRecur || name == "":
		return name
	case uid == "":
		return c.latest[name]
	}
	return history.Incarnation(name, string(uid))
}

func (c *namespaceWatch) Named(name string) string {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	return c.nameOf(name, "")
}

func (c *namespaceWatch) Record(at time.Time, event history.Event) {
	event.At = c.observer.clock.At(at)
	c.record(event)
}

func (c *namespaceWatch) LastChange() history.Micros {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	return c.lastChange
}

func (c *namespaceWatch) Lingering() string {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	for _, container := range c.observer.containers {
		if pod := c.pods[container.pod]; container.cell == c && pod != nil && pod.deleted && container.running() {
			return container.pod
		}
	}
	return ""
}

func (c *namespaceWatch) PodBehind(from, to netip.AddrPort, opened time.Time) (string, bool) {
	address, found := c.observer.flows.find(from, to, opened)
	if !found {
		return "", false
	}
	pod := c.PodAt(address)
	return pod, pod != ""
}

func (c *namespaceWatch) PodAt(address netip.Addr) string {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	return c.byAddress[address]
}
