// Package route sets up the ways by which load reaches a workload, and tells where each connection went.
package route

import (
	"context"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/internal/agent/load"
	"kindsoak/internal/cluster"
	"kindsoak/internal/observe"
	"kindsoak/results/history"
	"kindsoak/workloads"
)

// Site is a running workload that needs a route.
type Site struct {
	Cluster  *cluster.Cluster
	Observer *observe.Observer
	Watch    *observe.Cell
	// Namespace is for the proxies.
	Namespace string
	// Service is as the API server stored it. Load goes to its first port.
	Service *corev1.Service
	// Protocol is what the pods speak, and NamesRecur as in observe.Subject.
	Protocol   load.Protocol
	NamesRecur bool
	Images     workloads.Images
	// Timeout is the client's.
	Timeout time.Duration
	// Sharing is the number of cells on the cluster.
	Sharing int
}

// Path is a route that is ready for load.
type Path struct {
	Address netip.AddrPort
	// Protocol is what the client must speak.
	Protocol load.Protocol
	// Trace tells where a client's connection went, as far as is known yet. It is
	// nil where each response says so itself.
	Trace func(client netip.AddrPort, dialed time.Time) history.Destination
}

// Open sets up a route to the site's Service.
func (s Settings) Open(ctx context.Context, route history.Route, site Site) (Path, error) {
	switch route {
	case history.Router:
		return s.Router.open(ctx, site)
	case history.LoadBalancer:
		return s.LoadBalancer.open(ctx, site)
	default:
		return openService(site)
	}
}

func openService(site Site) (Path, error) {
	ip, err := netip.ParseAddr(site.Service.Spec.ClusterIP)
	address := netip.AddrPortFrom(ip, uint16(site.Service.Spec.Ports[0].Port))
	return Path{address, site.Protocol, func(client netip.AddrPort, dialed time.Time) history.Destination {
		pod, _ := site.Watch.PodBehind(client, address, dialed)
		return history.Destination(pod)
	}}, err
}

// connectTimeout lets a proxy give up, and say on what, before the client does.
func (s Site) connectTimeout() time.Duration { return s.Timeout / 2 }
