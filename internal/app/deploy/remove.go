package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const removeTimeout = 2 * time.Minute

// remove returns when the same manifests can be applied again.
func (in *Installation) remove(ctx context.Context) error {
	for _, at := range slices.Backward(in.created) {
		policy := metav1.DeletePropagationBackground
		// These must outlast their pods, for us to know that no more are coming.
		if at.resource.Group == appsv1.GroupName || at.resource.Group == batchv1.GroupName {
			policy = metav1.DeletePropagationForeground
		}
		err := in.client(at).Delete(ctx, at.name, metav1.DeleteOptions{PropagationPolicy: &policy})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	err := wait.PollUntilContextTimeout(ctx, pollInterval, removeTimeout, true, in.gone)
	if err != nil {
		return fmt.Errorf("removing the application, of which %q may remain: %w", in.created, err)
	}
	return in.onEveryNode(ctx, "rm -rf "+volumeRoot)
}

func (in *Installation) gone(ctx context.Context) (bool, error) {
	in.created = slices.DeleteFunc(in.created, func(at address) bool {
		_, err := in.client(at).Get(ctx, at.name, metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})
	done := len(in.created) == 0
	core, all := in.Cluster.Client.CoreV1(), metav1.ListOptions{}
	quickly := metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}
	for _, namespace := range in.namespaces {
		pods, err := core.Pods(namespace).List(ctx, all)
		if err != nil {
			return false, err
		}
		done = done && len(pods.Items) == 0
		// A StatefulSet leaves its claims behind, and old events would open the next history.
		err = errors.Join(core.Pods(namespace).DeleteCollection(ctx, quickly, all),
			core.PersistentVolumeClaims(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all),
			core.Events(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all))
		if err != nil {
			return false, err
		}
	}
	return done, nil
}
