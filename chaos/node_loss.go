package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"kindsoak/results/history"
)

// NodeLoss stops a worker without warning. The worker boots again once the workload has recovered, or at the deadline.
const NodeLoss history.FaultKind = "node-loss"

const (
	bootTimeout = 3 * time.Minute
	// heartbeatTimeout is three times the interval between a node's heartbeats.
	heartbeatTimeout = 30 * time.Second
	// untaintTimeout is six passes of the controller that takes a lost node's taints away.
	untaintTimeout = 30 * time.Second
)

var nodeLossFault = fault{
	kind:    NodeLoss,
	Traits:  Traits{Scope: NodeScope, Replaces: onePod, Alone: true, Work: heartbeatTimeout + bootTimeout + untaintTimeout},
	prepare: Target.spread,
	inject:  Target.loseNode,
}

func (t Target) loseNode(ctx context.Context, step Step) error {
	pods, err := t.Pods(ctx)
	if err != nil {
		return err
	}
	replicas, node := len(pods), t.victimNode(pods, step)
	if step.Timing == history.Worst {
		if err := t.awaitHeartbeat(ctx, node); err != nil {
			return err
		}
	}
	t.note(history.Event{Kind: history.NodeStopping, Node: node})
	if err = t.Machines.PowerOff(ctx, node); err == nil {
		err = t.awaitRecoveryWithout(ctx, node, replicas)
	}
	// The node may be off even if PowerOff failed.
	lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), bootTimeout)
	defer cancel()
	t.note(history.Event{Kind: history.NodeStarting, Node: node})
	if err := cmp.Or(t.Machines.PowerOn(lasting, node), err); err != nil {
		return err
	}
	if err := t.awaitUntainted(ctx, node); err != nil {
		return err
	}
	t.note(history.Event{Kind: history.NodeStarted, Node: node})
	elsewhere := func(pod corev1.Pod) bool { return pod.Spec.NodeName != node }
	return t.awaitNoticed(ctx, slices.DeleteFunc(pods, elsewhere)...)
}

// awaitUntainted waits for the taints of a lost node, which outlast its becoming ready by seconds.
// Until they go, a pod that is placed there may be evicted at once, and the replicas cannot be spread again.
func (t Target) awaitUntainted(ctx context.Context, name string) error {
	ofLoss := func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeUnreachable || taint.Key == corev1.TaintNodeNotReady
	}
	untainted := func(ctx context.Context) (bool, error) {
		node, err := t.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		return err == nil && !slices.ContainsFunc(node.Spec.Taints, ofLoss), err
	}
	if err := wait.PollUntilContextTimeout(ctx, soonInterval, untaintTimeout, true, untainted); err != nil {
		return fmt.Errorf("waiting for %s to take pods again: %w", name, err)
	}
	return nil
}

// awaitHeartbeat returns at the worst moment: just after a node has renewed its lease, its loss takes longest to notice.
func (t Target) awaitHeartbeat(ctx context.Context, node string) error {
	var first string
	renewed := func(ctx context.Context) (bool, error) {
		lease, err := t.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		first = cmp.Or(first, lease.ResourceVersion)
		return lease.ResourceVersion != first, nil
	}
	if err := wait.PollUntilContextTimeout(ctx, soonInterval, heartbeatTimeout, true, renewed); err != nil {
		return fmt.Errorf("waiting for a heartbeat of %s: %w", node, err)
	}
	return nil
}

// awaitRecoveryWithout does not treat the deadline as an error: by default, pods stay on a lost node for five minutes.
func (t Target) awaitRecoveryWithout(ctx context.Context, node string, replicas int) error {
	bounded, cancel := t.withStepTimeout(ctx)
	defer cancel()
	err := t.await(bounded, ErrUnsettled, func(pods []corev1.Pod) (progress, error) {
		serving := 0
		for _, pod := range pods {
			if pod.Spec.NodeName != node && pod.DeletionTimestamp == nil && notReady(pod) == "" {
				serving++
			}
		}
		if serving < replicas {
			return onChange, nil
		}
		return finished, nil
	})
	if errors.Is(err, ErrUnsettled) {
		return nil
	}
	return err
}
