package manifest

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// LeftOut says what the manifests hold that a run of the application does not test.
func (a App) LeftOut() []string {
	var lines []string
	for _, o := range a.Set.Objects {
		for _, why := range a.whyUntested(o) {
			lines = append(lines, fmt.Sprintf("%s: %s", o, why))
		}
	}
	for _, o := range a.Set.laterHooks {
		lines = append(lines, fmt.Sprintf("%s: it was left out, as a Helm hook for another time than installing", o))
	}
	return lines
}

func (a App) whyUntested(o *Object) []string {
	const stoodIn = "an empty folder on each node stood in for "
	if o.Omitted {
		return []string{"it was left out, as " + o.whyOmitted}
	}
	var reasons []string
	isWorkload := slices.ContainsFunc(a.Set.Workloads, func(w Workload) bool { return w.Object == o })
	if isWorkload && o.root != a.Workload.root {
		reasons = append(reasons, "it ran, but was not disrupted")
	}
	switch o.Kind {
	case "Ingress", "Gateway", "HTTPRoute", "GRPCRoute":
		reasons = append(reasons, "it was not in the path, and its controller may take longer to let go of a pod")
	case "HorizontalPodAutoscaler":
		reasons = append(reasons, "it did not scale, as the cluster has no metrics; the fault scale-down does as it would")
	case "PersistentVolumeClaim":
		reasons = append(reasons, stoodIn+"its volume, so attaching took no time")
	}
	switch typed := o.Typed.(type) {
	case *appsv1.StatefulSet:
		for _, claim := range typed.Spec.VolumeClaimTemplates {
			reasons = append(reasons, stoodIn+"the volume "+claim.Name)
		}
	case *corev1.Service:
		reasons = append(reasons, a.untestedOf(o, typed)...)
	}
	return reasons
}

func (a App) untestedOf(o *Object, service *corev1.Service) []string {
	if o.Namespace != a.Workload.Namespace || !a.Workload.Behind(service) {
		return nil // Its workload has a line of its own.
	}
	var reasons []string
	for _, port := range service.Spec.Ports {
		if number, _ := a.Workload.Resolve(TargetOf(port)); number != a.podPort() {
			reasons = append(reasons, fmt.Sprintf("no load went to its port %d", port.Port))
		}
	}
	policy := service.Spec.InternalTrafficPolicy
	if o == a.Service && policy != nil && *policy == corev1.ServiceInternalTrafficPolicyLocal {
		reasons = append(reasons, "its internalTrafficPolicy was left out, as load starts on a node without pods")
	}
	return reasons
}
