package chaos

import (
	"context"
	"errors"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

const redeployAnnotation = "kindsoak/redeployed-from"

func (t Target) redeploy(ctx context.Context, _ Step) error {
	return t.update(ctx, func(deployment *appsv1.Deployment) {
		template := &deployment.Spec.Template
		// The generation makes each revision differ from all earlier ones.
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, redeployAnnotation, strconv.FormatInt(deployment.Generation, 10))
		if t.Revision != nil {
			template.Spec = *t.Revision
		}
	})
}

// RollBack returns the Deployment to an earlier template, after a redeploy to a Revision.
func (t Target) RollBack(ctx context.Context, earlier corev1.PodTemplateSpec) error {
	return t.update(ctx, func(deployment *appsv1.Deployment) { deployment.Spec.Template = earlier })
}

func (t Target) update(ctx context.Context, change func(*appsv1.Deployment)) error {
	deployments := t.Client.AppsV1().Deployments(t.Namespace)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		before, err := deployments.Get(ctx, t.Deployment, metav1.GetOptions{})
		if err != nil {
			return err
		}
		change(before)
		after, err := deployments.Update(ctx, before, metav1.UpdateOptions{})
		if err == nil && after.Generation == before.Generation {
			return errors.New("the Deployment did not change")
		}
		return err
	})
}
