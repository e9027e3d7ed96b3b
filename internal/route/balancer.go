package route

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/internal/cluster"
	"kindsoak/internal/cluster/podimage"
	"kindsoak/internal/observe"
	"kindsoak/results/history"
)

const (
	// kubeProxyHealthPort is what cloud balancers check under the Cluster policy.
	kubeProxyHealthPort = 10256
	// listenBelowNodePort gives each balancer a port of its own, outside the range of NodePorts.
	listenBelowNodePort = 10000
)

// open runs HAProxy in the control plane's own network. Its connections then
// reach the workers from outside the pod network, as a cloud balancer's do. It picks nodes at random, for
// the same reason as the router.
func (b Balancer) open(ctx context.Context, site Site) (Path, error) {
	nodePort := uint16(site.Service.Spec.Ports[0].NodePort)
	address := netip.AddrPortFrom(site.Cluster.ControlPlane().IP, nodePort-listenBelowNodePort)
	config := fmt.Sprintf(`global
  maxconn 4000
  nbthread 1
  log stdout format raw daemon
listen nodes
  bind %s
  mode tcp
  log global
  option logasap
  log-format "sent %%ci:%%cp from %%bp to %%s"
  balance random(1)
  default-server weight 256
  retries 0
  option httpchk GET /healthz
  timeout connect %d
  timeout client 5m
  timeout server 5m
`, address, site.connectTimeout().Milliseconds())
	for _, node := range site.Cluster.Workers() {
		config += fmt.Sprintf("  server %s %s:%d check port %d inter %d fall %d rise 1\n", node.Name, node.IP, nodePort,
			cmp.Or(site.Service.Spec.HealthCheckNodePort, kubeProxyHealthPort), b.Interval.Milliseconds(), b.Threshold)
	}
	pod, err := site.Cluster.RunHelper(ctx, cluster.Helper{Namespace: site.Namespace, Name: "kindsoak-balancer", Sharing: site.Sharing, Spec: corev1.PodSpec{
		HostNetwork: true, Containers: []corev1.Container{podimage.HAProxyContainer("haproxy", site.Images.HAProxy, config)},
	}})
	if err != nil {
		return Path{}, err
	}
	log := &balancerLog{site: site, nodePort: nodePort}
	site.Observer.FollowLog(pod, "haproxy", log.onLine)
	return Path{address, site.Protocol, log.trace}, nil
}

// balancerLog ties each client's connection to the one that HAProxy opened for it.
type balancerLog struct {
	site     Site
	nodePort uint16
	hops     observe.Connections[netip.AddrPort, hop]
}

type hop struct {
	logged     time.Time
	sourcePort uint16
	node       cluster.Node
}

var (
	sentLine  = regexp.MustCompile(`^sent (\S+) from (\S+) to (\S+)$`)
	stateLine = regexp.MustCompile(`^Server nodes/(\S+) is (UP|DOWN)`)
)

func (l *balancerLog) onLine(at time.Time, line string) {
	if state := stateLine.FindStringSubmatch(line); state != nil {
		event := history.Event{Kind: history.RouteRemoved, Source: history.FromProxy, Node: state[1]}
		if state[2] == "UP" {
			event.Kind = history.RouteAdded
		}
		l.site.Watch.Record(at, event)
	}
	sent := sentLine.FindStringSubmatch(line)
	if sent == nil {
		return
	}
	client, _ := netip.ParseAddrPort(sent[1])
	port, _ := strconv.ParseUint(sent[2], 10, 16)
	for _, node := range l.site.Cluster.Workers() {
		if node.Name == sent[3] {
			l.hops.Put(client, hop{at, uint16(port), node}, at)
		}
	}
}

func (l *balancerLog) trace(client netip.AddrPort, dialed time.Time) history.Destination {
	hop, found := l.hops.Get(client)
	if !found || hop.logged.Before(dialed) {
		return ""
	}
	from := netip.AddrPortFrom(l.site.Cluster.ControlPlane().IP, hop.sourcePort)
	if pod, found := l.site.Watch.PodBehind(from, netip.AddrPortFrom(hop.node.IP, l.nodePort), dialed); found {
		return history.Destination(pod)
	}
	return history.NodeDestination(hop.node.Name)
}
