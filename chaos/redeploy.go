package chaos

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

const redeployAnnotation = "kindsoak/redeployed-from"

func (t Target) redeploy(ctx context.Context, _ Step) error {
	return t.update(ctx, func(c controller) {
		// The generation makes each revision differ from all earlier ones.
		metav1.SetMetaDataAnnotation(&c.template.ObjectMeta, redeployAnnotation, strconv.FormatInt(c.GetGeneration(), 10))
		if t.Revision != nil {
			c.template.Spec = *t.Revision
		}
	})
}

// RollBack returns the workload to an earlier template, after a redeploy to a Revision.
func (t Target) RollBack(ctx context.Context, earlier corev1.PodTemplateSpec) error {
	return t.update(ctx, func(c controller) { *c.template = earlier })
}

func (t Target) update(ctx context.Context, change func(controller)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		before, err := t.controller(ctx)
		if err != nil {
			return err
		}
		change(before)
		stored, err := t.Client.AppsV1().RESTClient().Put().Namespace(t.Namespace).Resource(t.resource()).Name(t.Name).Body(before.stored).Do(ctx).Get()
		if after, ok := stored.(metav1.Object); err == nil && (!ok || after.GetGeneration() == before.GetGeneration()) {
			return fmt.Errorf("the %s did not change", t.Controller)
		}
		return err
	})
}
