package chaos

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// controller is what the three kinds have in common.
type controller struct {
	metav1.Object
	stored runtime.Object
	// template points into stored.
	template                          *corev1.PodTemplateSpec
	observed                          int64
	want, current, updated, available int32
}

func (t Target) controller(ctx context.Context) (controller, error) {
	stored, err := t.Client.AppsV1().RESTClient().Get().Namespace(t.Namespace).Resource(t.resource()).Name(t.Name).Do(ctx).Get()
	if err != nil {
		return controller{}, err
	}
	switch o := stored.(type) {
	case *appsv1.Deployment:
		s := o.Status
		return controller{o, o, &o.Spec.Template, s.ObservedGeneration, *o.Spec.Replicas, s.Replicas, s.UpdatedReplicas, s.AvailableReplicas}, nil
	case *appsv1.StatefulSet:
		s := o.Status
		available := s.ReadyReplicas
		if o.Spec.MinReadySeconds > 0 { // Versions that lack this setting count no available replicas.
			available = s.AvailableReplicas
		}
		return controller{o, o, &o.Spec.Template, s.ObservedGeneration, *o.Spec.Replicas, s.Replicas, s.UpdatedReplicas, available}, nil
	case *appsv1.DaemonSet:
		s := o.Status
		return controller{o, o, &o.Spec.Template, s.ObservedGeneration, max(1, s.DesiredNumberScheduled), s.CurrentNumberScheduled, s.UpdatedNumberScheduled, s.NumberAvailable}, nil
	}
	return controller{}, fmt.Errorf("unknown controller %q", t.Controller)
}

func (t Target) resource() string {
	return map[Controller]string{Deployment: "deployments", StatefulSet: "statefulsets", DaemonSet: "daemonsets"}[t.Controller]
}
