package route

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"kindsoak/internal/cluster"
	"kindsoak/results/history"
)

// throughFront sends load to a frontend by another route. The lag under test is between the frontend and the disrupted
// pods: that of their Service, through kube-proxy on each frontend pod's node.
type throughFront struct {
	Route
	minSyncPeriod time.Duration
}

// ThroughFront returns the route for load that goes by r to a frontend, which calls the disrupted workload.
func ThroughFront(r Route, minSyncPeriod time.Duration) Route { return throughFront{r, minSyncPeriod} }

func (t throughFront) Facts() Facts {
	facts := t.Route.Facts()
	facts.Traits = history.Traits{Title: "the backend's Service", ViaFrontend: true}
	facts.Lag, facts.Cycle = t.minSyncPeriod, 0
	return facts
}

func (t throughFront) Open(ctx context.Context, site Site) (Path, error) {
	if len(site.Front) == 0 {
		return Path{}, errors.New("the frontend has no pod")
	}
	outer := site
	outer.Watch, outer.Aims = unwatched{}, false
	path, err := t.Route.Open(ctx, outer)
	if err != nil {
		return Path{}, err
	}
	var nodes []cluster.Node
	for _, node := range site.Cluster.Workers() {
		callers := site.frontPodsOn(node.Name)
		// A release may replace the frontend, whose new pods can be on any node.
		if len(callers) > 0 || len(site.PortNames) > 1 {
			nodes = append(nodes, node)
			site.Watch.FollowCalls(node.Name, callers)
		}
	}
	proxy, err := followKubeProxy(ctx, site, t.minSyncPeriod, nodes...)
	// Only the first node is aimed at. The others see the same decoy change, but need not sync in step with it.
	path.Aim = func(ctx context.Context, _ string) error { return proxy.aim(ctx, nodes[0].Name) }
	path.Trace, path.Untraced = nil, true
	return path, err
}

func (s Site) frontPodsOn(node string) []netip.Addr {
	var addresses []netip.Addr
	for _, pod := range s.Front {
		if address, err := netip.ParseAddr(pod.Status.PodIP); err == nil && pod.Spec.NodeName == node {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// unwatched keeps a route's events about the frontend's pods out of the history.
type unwatched struct{ cluster.Watch }

func (unwatched) Record(time.Time, history.Event)  {}
func (unwatched) PodAt(netip.Addr) string          { return "" }
func (unwatched) FollowSyncs(string) cluster.Syncs { return nil }
