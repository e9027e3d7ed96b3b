package deploy

import (
	"cmp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
)

const (
	disruptedLabel = "kindsoak/disrupted"
	// Disrupted matches the pods of the chosen workload, whose own selector may match others too.
	Disrupted = disruptedLabel + "=true"

	frontLabel = "kindsoak/front"
	// Front matches the pods of the frontend, if there is one.
	Front = frontLabel + "=true"
	// newAnnotation has a change of release replace the pods, even where it leaves their template as it was.
	newAnnotation = "kindsoak/new-release"

	companionService = "kindsoak-route"
)

// ServiceName returns the name of the Service that load goes to. A headless one gets a companion that has an address.
// A worker has none.
func ServiceName(app *choose.App) string {
	if app.ServiceSpec().ClusterIP == corev1.ClusterIPNone {
		return companionService
	}
	return app.ServiceName()
}

// fit returns what is created for an object: a copy with the few changes that a run needs.
func (in *Installation) fit(o *manifest.Object) []metav1.Object {
	copied := o.Typed.DeepCopyObject()
	fitted, ok := copied.(metav1.Object)
	if !ok {
		return nil
	}
	fitted.SetName(o.Name)
	for _, pod := range podsOf(copied) {
		for _, c := range containersOf(pod) {
			if slices.Contains(in.Images, c.Image) {
				c.ImagePullPolicy = corev1.PullNever
				if strings.Contains(c.Image, "@") {
					c.Image = nameOnNodes(c.Image)
				}
			}
		}
	}
	if template, _, replicas := manifest.TemplateOf(copied); template != nil {
		keepToWorkers(&template.Spec)
		if front := in.App.Front; front != nil && o.Identity() == front.Workload.Identity() {
			metav1.SetMetaDataLabel(&template.ObjectMeta, frontLabel, "true")
		}
		if o.Identity() == in.App.Workload.Identity() {
			metav1.SetMetaDataLabel(&template.ObjectMeta, disruptedLabel, "true")
			if in.App.Old != nil {
				metav1.SetMetaDataAnnotation(&template.ObjectMeta, newAnnotation, "true")
			}
			in.nameMainContainer(template)
			in.makeVolumeExclusive(&template.Spec)
			if replicas != nil && !in.leavesReplicasToAutoscaler() {
				*replicas = new(int32(in.App.Workload.Replicas))
			}
		}
	}
	if policy, ok := copied.(*networkingv1.NetworkPolicy); ok {
		letLoadIn(&policy.Spec, in.Cluster.LoadSources())
	}
	service, isService := copied.(*corev1.Service)
	if !isService || !in.App.TakesLoad() || o.Identity() != in.App.UnderLoad().Service.Identity() {
		return []metav1.Object{fitted}
	}
	if ServiceName(in.App.UnderLoad()) == o.Name {
		return []metav1.Object{in.aim(service)}
	}
	companion := service.DeepCopy()
	companion.Name, companion.Spec.ClusterIP = companionService, ""
	// Unready pods are published for their peers' sake, not their clients'.
	companion.Spec.PublishNotReadyAddresses = false
	return []metav1.Object{service, in.aim(companion)}
}

// nameMainContainer tells the analysis where the first container, which has no port, is only a helper.
func (in *Installation) nameMainContainer(template *corev1.PodTemplateSpec) {
	const annotation = "kubectl.kubernetes.io/default-container"
	_, serving := in.App.Workload.Resolve(manifest.TargetOf(in.App.Port))
	if serving == nil || serving.RestartPolicy != nil {
		return
	}
	if len(template.Spec.Containers[0].Ports) == 0 && template.Annotations[annotation] == "" {
		metav1.SetMetaDataAnnotation(&template.ObjectMeta, annotation, serving.Name)
	}
}

func (in *Installation) putLoadedPortFirst(ports []corev1.ServicePort) {
	if chosen := slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return p.Name == in.App.UnderLoad().Port.Name }); chosen > 0 {
		ports[0], ports[chosen] = ports[chosen], ports[0]
	}
}

func (in *Installation) aim(service *corev1.Service) *corev1.Service {
	in.putLoadedPortFirst(service.Spec.Ports)
	// Load starts on a node that has none of the pods, and from an address of kind's.
	service.Spec.InternalTrafficPolicy = nil
	service.Spec.LoadBalancerSourceRanges = nil
	service.Spec.AllocateLoadBalancerNodePorts = nil
	in.Adapt(service)
	return service
}

// keepToWorkers holds even a pod that tolerates everything off the control plane,
// which is neither watched nor drained.
func keepToWorkers(pod *corev1.PodSpec) {
	if len(pod.Tolerations) == 0 {
		return
	}
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.NodeAffinity = cmp.Or(pod.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	affinity := pod.Affinity.NodeAffinity
	required := affinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		required = &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)}
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = required
	}
	onWorker := corev1.NodeSelectorRequirement{
		Key:      "node-role.kubernetes.io/control-plane",
		Operator: corev1.NodeSelectorOpDoesNotExist,
	}
	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		term.MatchExpressions = append(term.MatchExpressions, onWorker)
	}
}

func podsOf(typed runtime.Object) []*corev1.PodSpec {
	switch o := typed.(type) {
	case *corev1.Pod:
		return []*corev1.PodSpec{&o.Spec}
	case *batchv1.Job:
		return []*corev1.PodSpec{&o.Spec.Template.Spec}
	case *batchv1.CronJob:
		return []*corev1.PodSpec{&o.Spec.JobTemplate.Spec.Template.Spec}
	}
	if template, _, _ := manifest.TemplateOf(typed); template != nil {
		return []*corev1.PodSpec{&template.Spec}
	}
	return nil
}

func containersOf(pod *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}
