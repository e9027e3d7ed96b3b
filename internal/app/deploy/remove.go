package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"kindsoak/internal/cluster"
)

const removeTimeout = 2 * time.Minute

// remove returns when the same manifests can be applied again.
func (in *Installation) remove(ctx context.Context) error {
	for _, object := range slices.Backward(in.created) {
		policy := metav1.DeletePropagationBackground
		// These must outlast their pods, for us to know that no more are coming.
		if strings.HasPrefix(object, "/apis/apps/") || strings.HasPrefix(object, "/apis/batch/") {
			policy = metav1.DeletePropagationForeground
		}
		if err := in.api().Delete().AbsPath(object).Param("propagationPolicy", string(policy)).Do(ctx).Error(); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	err := wait.PollUntilContextTimeout(ctx, pollInterval, removeTimeout, true, in.gone)
	if err != nil {
		return fmt.Errorf("removing the application, of which %q may remain: %w", in.created, err)
	}
	return in.Cluster.OnEveryNode(func(node cluster.Node) error { return node.Pipe(ctx, nil, nil, "rm -rf "+volumeRoot) })
}

func (in *Installation) gone(ctx context.Context) (bool, error) {
	in.created = slices.DeleteFunc(in.created, func(object string) bool { return apierrors.IsNotFound(in.api().Get().AbsPath(object).Do(ctx).Error()) })
	core, all, done := in.Cluster.Client.CoreV1(), metav1.ListOptions{}, len(in.created) == 0
	for _, namespace := range in.namespaces {
		pods, err := core.Pods(namespace).List(ctx, all)
		if err != nil {
			return false, err
		}
		done = done && len(pods.Items) == 0
		// A StatefulSet leaves its claims behind, and old events would open the next history.
		err = errors.Join(core.Pods(namespace).DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}, all),
			core.PersistentVolumeClaims(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all),
			core.Events(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all))
		if err != nil {
			return false, err
		}
	}
	return done, nil
}
