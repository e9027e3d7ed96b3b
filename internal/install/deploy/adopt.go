package deploy

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"kindsoak/internal/manifest"
)

// What a user's command has created is changed as little as can be, since its next run may undo or refuse a change.

// companionLabel marks an object that stands beside one of the user's.
const companionLabel = "kindsoak/companion"

// AdoptService makes the Service that a command has created fit for the route. again is set once load is running.
func (in *Installation) AdoptService(ctx context.Context, again bool) error {
	if !in.App.TakesLoad() {
		return nil
	}
	loaded := in.App.UnderLoad()
	services := in.Cluster.Client.CoreV1().Services(loaded.Service.Namespace)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := services.Get(ctx, loaded.Service.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if ServiceName(loaded) != live.Name {
			return in.applyCompanion(ctx, live)
		}
		wanted := in.aim(live.DeepCopy())
		wanted.Spec.Ports = live.Spec.Ports
		if policy := live.Spec.InternalTrafficPolicy; policy != nil && *policy == corev1.ServiceInternalTrafficPolicyCluster {
			wanted.Spec.InternalTrafficPolicy = policy
		}
		switch {
		case again && wanted.Spec.Type != live.Spec.Type:
			const undone = "the route needs %s to be of type %s, and the command has changed that: give it that type, or give --route service"
			return fmt.Errorf(undone, loaded.Service, wanted.Spec.Type)
		case !equality.Semantic.DeepEqual(live, wanted):
			_, err = services.Update(ctx, wanted, metav1.UpdateOptions{FieldManager: fieldManager})
		}
		return err
	})
}

func (in *Installation) applyCompanion(ctx context.Context, headless *corev1.Service) error {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{companionLabel: "true"}},
		Spec:       corev1.ServiceSpec{Selector: headless.Spec.Selector, Ports: headless.Spec.Ports},
	}
	return in.install(ctx, &manifest.Object{
		GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Service"),
		Namespace:        headless.Namespace, Name: companionService, Typed: in.aim(service),
	})
}

// AdoptPolicies lets load in to the pods that a command's NetworkPolicies isolate, by a second policy beside each.
func (in *Installation) AdoptPolicies(ctx context.Context) error {
	policies, err := in.Cluster.Client.NetworkingV1().NetworkPolicies("").List(ctx, metav1.ListOptions{LabelSelector: "!" + companionLabel})
	if err != nil {
		return err
	}
	for _, policy := range policies.Items {
		if in.before.has(policy.UID) || !slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
			continue
		}
		companion := &networkingv1.NetworkPolicy{ // Installing it adds the rule for load.
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{companionLabel: "true"}},
			Spec:       networkingv1.NetworkPolicySpec{PodSelector: policy.Spec.PodSelector},
		}
		if err := in.install(ctx, &manifest.Object{
			GroupVersionKind: networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"),
			Namespace:        policy.Namespace, Name: fmt.Sprintf("kindsoak-%.240s", policy.Name), Typed: companion,
		}); err != nil {
			return err
		}
	}
	return nil
}

// ForgetCommands deletes the Secrets and ConfigMaps that the user's tools wrote. Helm and others record a release in those.
func (in *Installation) ForgetCommands(ctx context.Context) error {
	items, err := in.createdByApp(ctx)
	for _, item := range items {
		if resource := item.at.resource.Resource; item.byUsersTool && (resource == "secrets" || resource == "configmaps") {
			if err := in.client(item.at).Delete(ctx, item.at.name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	return err
}
