package chaos

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"kindsoak/results/history"
)

// ErrDrainExpired tells that pods were still on the node at the deadline. It is a result, not a failure to inject.
var ErrDrainExpired = errors.New("the drain did not finish by its deadline")

// ErrStillCordoned tells that a drain could not undo its cordon.
var ErrStillCordoned = errors.New("the node could not be uncordoned")

// evictionRetry is shorter than kubectl's five seconds, which would dominate the time of a drain.
const evictionRetry = 500 * time.Millisecond

func (t Target) drain(ctx context.Context, step Step) (err error) {
	victim, err := t.victim(ctx, step)
	if err != nil {
		return err
	}
	node := victim.Spec.NodeName
	uncordon := sync.OnceValue(func() error { return t.uncordon(ctx, node) })
	// A cordon that seems to fail may still have been applied.
	defer func() { err = cmp.Or(uncordon(), err) }()
	if err := t.cordon(ctx, node, true); err != nil {
		return err
	}
	return t.evictAll(ctx, node, uncordon)
}

func (t Target) uncordon(ctx context.Context, node string) error {
	var failure error
	if wait.PollUntilContextTimeout(context.WithoutCancel(ctx), evictionRetry, 15*time.Second, true, func(lasting context.Context) (bool, error) {
		failure = t.cordon(lasting, node, false)
		return failure == nil, nil
	}) != nil {
		return fmt.Errorf("%w: %s: %w", ErrStillCordoned, node, failure)
	}
	return nil
}

func (t Target) cordon(ctx context.Context, node string, on bool) error {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on)
	if _, err := t.Client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return err
	}
	kind := history.Uncordoned
	if on {
		kind = history.Cordoned
	}
	t.note(history.Event{Kind: kind, Node: node})
	return nil
}

// evictAll lifts the cordon once it can make no more difference to the workload, since it holds up others' drains.
func (t Target) evictAll(ctx context.Context, node string, uncordon func() error) error {
	version, err := t.evictionVersion(ctx)
	if err != nil {
		return err
	}
	// lastTried has the pods that were on the node while it was cordoned: the scheduler may be late to see that.
	lastTried, replicas, cordoned := map[string]time.Time{}, -1, true
	return t.await(ctx, ErrDrainExpired, func(pods []corev1.Pod) (progress, error) {
		if replicas < 0 {
			replicas = len(pods)
		}
		next, placedElsewhere := finished, 0
		for _, pod := range pods {
			tried, toEvict := lastTried[identity(pod)]
			if !toEvict && cordoned && pod.Spec.NodeName == node {
				lastTried[identity(pod)], toEvict = tried, true
			}
			switch {
			case !toEvict && pod.Spec.NodeName != "":
				placedElsewhere++
			case !toEvict:
			case pod.DeletionTimestamp != nil:
				next = max(next, onChange)
			case time.Since(tried) < evictionRetry:
				next = soon
			default:
				lastTried[identity(pod)], next = time.Now(), soon
				if err := t.evict(ctx, pod, version); err != nil {
					return next, err
				}
			}
		}
		if next == onChange && placedElsewhere >= replicas {
			cordoned = false
			return next, uncordon()
		}
		return next, nil
	})
}

// evictionVersion asks the server, since Eviction is policy/v1beta1 before Kubernetes 1.22.
func (t Target) evictionVersion(ctx context.Context) (string, error) {
	var core metav1.APIResourceList
	if err := t.Client.CoreV1().RESTClient().Get().AbsPath("/api/v1").Do(ctx).Into(&core); err != nil {
		return "", err
	}
	for _, resource := range core.APIResources {
		if resource.Name == "pods/eviction" {
			return resource.Group + "/" + resource.Version, nil
		}
	}
	return "", errors.New("the server does not support eviction")
}

func (t Target) evict(ctx context.Context, pod corev1.Pod, version string) error {
	eviction := policyv1.Eviction{
		TypeMeta:   metav1.TypeMeta{APIVersion: version, Kind: "Eviction"},
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace},
	}
	if t.DrainGrace != nil {
		eviction.DeleteOptions = &metav1.DeleteOptions{GracePeriodSeconds: new(int64(t.DrainGrace.Seconds()))}
	}
	body, err := json.Marshal(eviction)
	if err != nil {
		return err
	}
	// client-go would otherwise obey Retry-After unseen, and hide the refusal.
	err = t.Client.CoreV1().RESTClient().Post().MaxRetries(0).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
	switch {
	case err == nil:
		t.note(history.Event{Kind: history.Evicted, Pod: pod.Name, Node: pod.Spec.NodeName})
	case apierrors.IsTooManyRequests(err):
		t.note(history.Event{Kind: history.EvictionRefused, Pod: pod.Name, Node: pod.Spec.NodeName, Detail: err.Error()})
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("evicting %s: %w", pod.Name, err)
	}
	return nil
}
