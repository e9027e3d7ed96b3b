package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kindsoak/results/history"
)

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
