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
	"k8s.io/client-go/kubernetes"

	"kindsoak/results/history"
)

// Controller is the kind of object that keeps a target's pods running.
type Controller string

// The controllers.
const (
	Deployment  Controller = "Deployment"
	StatefulSet Controller = "StatefulSet"
	DaemonSet   Controller = "DaemonSet"
)

// Target is a workload to disrupt.
type Target struct {
	Client     kubernetes.Interface
	Controller Controller
	Namespace  string
	Name       string
	// Selector matches the workload's pods. No other pod is touched.
	Selector string

	// DrainGrace, if set, replaces the pods' own grace period in a drain.
	DrainGrace *time.Duration
	// Revision, if set, is what a redeploy rolls out. Otherwise it restarts the pods as they are.
	Revision *corev1.PodSpec
	// Note, if set, is told of each cordon, eviction and refusal as it happens. It must set the time.
	Note func(history.Event)
}

var injectors = map[history.FaultKind]func(Target, context.Context, Step) error{
	history.Delete:      Target.delete,
	history.ForceDelete: Target.forceDelete,
	history.Drain:       Target.drain,
	history.Redeploy:    Target.redeploy,
}

// Inject causes the fault, and returns once the API has confirmed it. A drain
// returns when its pods have gone, or with ErrDrainExpired at the deadline of ctx.
// It uncordons its node before that if their replacements have been placed.
func (t Target) Inject(ctx context.Context, step Step) error {
	inject, ok := injectors[step.Kind]
	if !ok {
		return fmt.Errorf("unknown fault %q", step.Kind)
	}
	return inject(t, ctx, step)
}

func (t Target) note(event history.Event) {
	if t.Note != nil {
		event.Source = history.FromHarness
		t.Note(event)
	}
}

func (t Target) listPods(ctx context.Context) (*corev1.PodList, error) {
	if t.Namespace == "" || t.Selector == "" {
		return nil, errors.New("a target needs a namespace and a selector")
	}
	return t.Client.CoreV1().Pods(t.Namespace).List(ctx, metav1.ListOptions{LabelSelector: t.Selector})
}

func olderFirst(a, b corev1.Pod) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Spec.NodeName, b.Spec.NodeName), cmp.Compare(a.Name, b.Name))
}

// victim picks by rank, as pod names differ between runs.
func (t Target) victim(ctx context.Context, step Step) (corev1.Pod, error) {
	list, err := t.listPods(ctx)
	if err != nil {
		return corev1.Pod{}, err
	}
	slices.SortFunc(list.Items, olderFirst)
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil || pod.Spec.NodeName == "" })
	if len(pods) == 0 {
		return corev1.Pod{}, errors.New("there is no running pod to disrupt")
	}
	return pods[step.Rank%len(pods)], nil
}
