// Package observe turns what a cluster shows into events on one clock: the API,
// the kubelet's log, the runtime's events and the kernel's connection tracking.
package observe

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/internal/agent/watcher"
	"kindsoak/internal/cluster"
	"kindsoak/internal/cluster/kindcluster"
	"kindsoak/results/history"
)

// Observer watches one cluster for the cells that share it.
type Observer struct {
	clock   *cluster.Clock
	cluster *kindcluster.Cluster
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	flows   flows
	// watchers is keyed by node, and does not change after Start.
	watchers     map[string]*nodeWatcher
	controlPlane kindcluster.Node
	workers      []string
	watcherPath  string
	nodePorts    bool
	// apiAway is set during a deliberate restart of the API server.
	apiAway atomic.Bool

	webhookOnce   sync.Once
	webhookErr    error
	webhookOpened chan watcher.Webhook

	mu    sync.Mutex
	cells map[string]*namespaceWatch
	// containers is keyed by the runtime's ids. The runtime's events can come before the API says whose they are.
	containers map[string]*container
	swept      history.Micros
	lost       error
}

// Start begins to follow the nodes. With nodePorts, it tracks the workers' connections as well.
func Start(ctx context.Context, c *kindcluster.Cluster, agentFile string, nodePorts bool) (*Observer, error) {
	o := &Observer{
		cluster: c, cells: map[string]*namespaceWatch{}, containers: map[string]*container{},
		watchers: map[string]*nodeWatcher{}, webhookOpened: make(chan watcher.Webhook, 1),
		controlPlane: c.ControlPlane(), nodePorts: nodePorts,
	}
	o.ctx, o.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := o.start(ctx, agentFile); err != nil {
		o.Stop()
		return nil, err
	}
	return o, nil
}

func (o *Observer) start(ctx context.Context, agentFile string) (err error) {
	for _, node := range o.cluster.Workers() {
		o.workers = append(o.workers, node.Name)
		if err := o.raiseLogLevel(ctx, node); err != nil {
			return err
		}
	}
	if err := o.startClock(ctx); err != nil {
		return err
	}
	if o.watcherPath, err = o.cluster.Install(ctx, agentFile); err != nil {
		return fmt.Errorf("installing the watcher on the nodes: %w", err)
	}
	for _, node := range o.cluster.Nodes {
		o.watchers[node.Name] = &nodeWatcher{node: node.Name}
	}
	for _, node := range o.cluster.Nodes {
		if err := o.watchNode(node); err != nil {
			return err
		}
	}
	return nil
}

// raiseLogLevel makes the kubelet log hooks and successful probes. It retries, as a new kubelet may not answer yet.
func (o *Observer) raiseLogLevel(ctx context.Context, node kindcluster.Node) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err := kindcluster.Await(ctx, func(ctx context.Context) error {
		return o.cluster.Client.CoreV1().RESTClient().Put().Resource("nodes").Name(node.Name).SubResource("proxy").
			Suffix("debug/flags/v").Body([]byte("3")).Timeout(5 * time.Second).Do(ctx).Error()
	})
	if err != nil {
		return fmt.Errorf("raising the log level of %s: %w", node.Name, err)
	}
	return nil
}

// watchNode streams a node's events until its watcher is stopped.
func (o *Observer) watchNode(node kindcluster.Node) error {
	ctx, stop := context.WithCancel(o.ctx)
	o.watchers[node.Name].stop = stop
	if node.Name == o.controlPlane.Name {
		o.follow(ctx, node, o.flows.onLine, trackConnections...)
		return o.startWatcher(ctx, node)
	}
	since := o.clock.Start().Add(o.clock.Now().Duration())
	o.follow(ctx, node, (&journal{observer: o}).onLine, readJournal(since)...)
	o.follow(ctx, node, o.onRuntimeLine, runtimeEvents...)
	if o.nodePorts {
		o.follow(ctx, node, o.flows.onLine, append(trackConnections, "--orig-src", o.controlPlane.IP.String())...)
	}
	return o.startWatcher(ctx, node)
}

// Clock returns the clock that times all its events.
func (o *Observer) Clock() *cluster.Clock { return o.clock }

// Stop ends all watching.
func (o *Observer) Stop() {
	o.stop()
	o.running.Wait()
}

func (o *Observer) follow(ctx context.Context, node kindcluster.Node, onLine func(string), program ...string) {
	o.running.Go(func() {
		if err := node.Follow(ctx, onLine, program...); err != nil {
			o.failAll(err)
		}
	})
}

func (o *Observer) failAll(cause error) {
	if o.ctx.Err() != nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lost = fmt.Errorf("lost the event stream of a node: %w", cause)
	for _, cell := range o.cells {
		cell.fail(o.lost)
	}
}

// FollowLog passes on what a container on the control plane prints. It reads
// the node's file, since the API's stream ends when the file is rotated.
func (o *Observer) FollowLog(pod *corev1.Pod, container string, onLine func(at time.Time, text string)) {
	file := fmt.Sprintf("/var/log/pods/%s_%s_%s/%s/0.log", pod.Namespace, pod.Name, pod.UID, container)
	var begun string
	o.follow(o.ctx, o.controlPlane, func(line string) {
		fields := strings.SplitN(line, " ", 4)
		if len(fields) < 4 {
			return
		}
		if begun += fields[3]; fields[2] == "P" { // The runtime splits a long line into parts.
			return
		}
		if at, err := time.Parse(time.RFC3339Nano, fields[0]); err == nil {
			onLine(at, begun)
		}
		begun = ""
	}, "tail", "--lines=+1", "--follow=name", "--retry", "--sleep-interval=0.1", file)
}
