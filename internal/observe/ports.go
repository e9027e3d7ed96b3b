package observe

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"kindsoak/internal/agent/watcher"
	"kindsoak/results/history"
)

// onService follows a release that renames the port. Until the slices have the new name, they route nothing.
func (c *namespaceWatch) onService(service *corev1.Service, _ bool, at history.Micros) {
	isMeant := func(port corev1.ServicePort) bool { return slices.Contains(c.subject.Ports, port.Name) }
	i := slices.IndexFunc(service.Spec.Ports, isMeant)
	if service.Name != c.subject.Service || i < 0 {
		return
	}
	c.port = service.Spec.Ports[i].Name
	for _, slice := range c.lastSlices {
		c.onSlice(slice, false, at)
	}
}

// portOf returns the number of the pods' port that load goes to, or 0.
func (c *namespaceWatch) portOf(slice *discoveryv1.EndpointSlice) uint16 {
	for _, port := range slice.Ports {
		if port.Port != nil && ptr.Deref(port.Name, "") == c.port {
			return uint16(*port.Port)
		}
	}
	return 0
}

// watchPort asks the pod's node whether the pod listens, or until when. A closing counts only for a port that was seen
// open.
func (c *namespaceWatch) watchPort(name string, untilClosed bool) {
	pod := c.pods[name]
	if pod == nil || pod.port == 0 || c.observer.watchers[pod.node] == nil {
		return
	}
	port := &watcher.Port{Key: c.subject.Namespace + "/" + name, Number: pod.port, UntilClosed: untilClosed}
	for _, container := range c.observer.containers {
		if container.cell == c && container.pod == name && container.running() {
			port.PIDs = append(port.PIDs, container.pid)
		}
	}
	c.observer.watchers[pod.node].send(watcher.Command{Port: port})
}

func (o *Observer) onPort(s watcher.Observation) {
	key, kind := s.Open, history.PortOpen
	if key == "" {
		key, kind = s.Closed, history.PortClosed
	}
	namespace, pod, _ := strings.Cut(key, "/")
	if cell := o.cells[namespace]; cell != nil && cell.pods[pod] != nil {
		cell.Record(s.At, history.Event{Kind: kind, Source: history.FromKernel, Pod: pod, Port: cell.pods[pod].port})
	}
}
