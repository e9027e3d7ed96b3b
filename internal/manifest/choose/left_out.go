package choose

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"kindsoak/internal/manifest"
	"kindsoak/results/history"
)

// LeftOut says what the manifests hold that a run of the application by a route does not test.
// routed has the route that serves each object which leads to the application, under names such as "Ingress/web".
func (a App) LeftOut(by history.Route, routed map[string]history.Route) []string {
	var lines []string
	changed := a.Changed()
	for _, o := range a.Set.Objects {
		var reasons []string
		switch route := routed[o.String()]; {
		case o.Kind != "Ingress" && !o.IsServedGatewayKind():
			reasons = a.whyUntested(o, changed)
		case route != "" && route != by:
			const text = "the load bypassed it, and its controller may take longer to stop sending to a pod: give --route "
			reasons = []string{text + string(route)}
		case route == "" && a.checked == nil && o.Kind != "GatewayClass" && o.Kind != "ReferenceGrant":
			reasons = []string{"the load bypassed it, as it does not lead to the port that load went to"}
		}
		for _, why := range reasons {
			lines = append(lines, fmt.Sprintf("%s: %s", o, why))
		}
	}
	for _, o := range a.Set.LaterHooks {
		switch {
		case a.Old == nil || !o.ChangesRelease():
			lines = append(lines, fmt.Sprintf("%s: it was left out, as it is a hook that does not run at installation", o))
		case o.Omitted:
			lines = append(lines, fmt.Sprintf("%s: it was left out, as %s", o, o.WhyOmitted))
		}
	}
	return lines
}

func (a App) whyUntested(o *manifest.Object, changed []manifest.Workload) []string {
	const stoodIn = "an empty directory that the nodes share stood in for "
	if o.Undefined && a.Commands.Setup != "" {
		return []string{"it was left out, unless --setup defined its kind"}
	}
	if o.Omitted {
		return []string{"it was left out, as " + o.WhyOmitted}
	}
	var reasons []string
	isWorkload := slices.ContainsFunc(a.Set.Workloads, func(w manifest.Workload) bool { return w.Object == o })
	isDisrupted := func(other *App) bool { return other.Workload.Identity() == o.Identity() && other.Loadable() }
	switch {
	case o.Kind == "Job": // It ran to its end, and is judged by that.
	case !isWorkload, o.Identity() == a.Workload.Identity(), slices.ContainsFunc(a.checked, isDisrupted):
	case slices.ContainsFunc(changed, func(w manifest.Workload) bool { return w.Object == o }):
		reasons = append(reasons, "it changed with the release, but how its pods stop was not checked")
	default:
		reasons = append(reasons, "it was installed, but not disrupted")
	}
	switch o.Kind {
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

func (a App) untestedOf(o *manifest.Object, service *corev1.Service) []string {
	if o.Namespace != a.Workload.Namespace || !a.Workload.Behind(service) || a.Front != nil {
		return nil // Its workload has a line of its own.
	}
	var reasons []string
	for _, port := range service.Spec.Ports {
		number, _ := a.Workload.Resolve(manifest.TargetOf(port))
		isLoaded := func(other *App) bool {
			return other.Workload.Identity() == a.Workload.Identity() && other.podPort() == number
		}
		if number != a.podPort() && !slices.ContainsFunc(a.checked, isLoaded) {
			reasons = append(reasons, fmt.Sprintf("no load went to its port %d", port.Port))
		}
	}
	reasons = slices.Compact(reasons) // A port may be there for both TCP and UDP.
	policy := service.Spec.InternalTrafficPolicy
	if o == a.Service && policy != nil && *policy == corev1.ServiceInternalTrafficPolicyLocal {
		reasons = append(reasons, "its internalTrafficPolicy was left out, as load starts on a node without pods")
	}
	return reasons
}
