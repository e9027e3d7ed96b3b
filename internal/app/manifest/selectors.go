package manifest

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func (s *Set) checkSelectors() {
	// The pods may be in a file that was not given. Workloads of which none is selected point to a slip instead.
	served := func(w Workload) bool { return len(s.ServicesOf(w)) > 0 }
	slip := len(s.Workloads) > 0 && !slices.ContainsFunc(s.Workloads, served)
	for _, o := range s.Objects {
		severity, remedy := Doubtful, "correct it, or also give the workload that it is meant for"
		var selected []Workload
		switch typed := o.Typed.(type) {
		case *corev1.Service:
			if !selectsPods(typed) {
				continue
			}
			selected = s.workloadsIn(o.Namespace, func(w Workload) bool { return w.Behind(typed) })
			s.checkPortNames(o, typed, selected)
			if slip {
				w := s.Workloads[0]
				severity = Wrong
				remedy = fmt.Sprintf("the pods of %s in %s have %s", w, w.Namespace, labels.FormatLabels(w.Template.Labels))
			}
		case *policyv1.PodDisruptionBudget:
			selected = s.workloadsIn(o.Namespace, func(w Workload) bool { return w.MatchedBy(typed.Spec.Selector) })
		default:
			continue
		}
		if len(selected) == 0 {
			s.complain(severity, o.At("spec.selector"), "the selector matches no pod in the namespace "+o.Namespace, remedy)
		}
	}
}

func (s *Set) workloadsIn(namespace string, matches func(Workload) bool) []Workload {
	var found []Workload
	for _, w := range s.Workloads {
		if w.Namespace == namespace && matches(w) {
			found = append(found, w)
		}
	}
	return found
}

// checkPortNames only warns while another port works, since charts often list one that is switched off.
func (s *Set) checkPortNames(o *Object, service *corev1.Service, selected []Workload) {
	var dead []int
	for i, port := range service.Spec.Ports {
		if len(selected) > 0 && port.TargetPort.StrVal != "" && !slices.ContainsFunc(selected, func(w Workload) bool {
			_, container := w.Resolve(port.TargetPort)
			return container != nil || w.Damaged
		}) {
			dead = append(dead, i)
		}
	}
	severity := Doubtful
	if len(dead) == len(service.Spec.Ports) {
		severity = Wrong
	}
	for _, i := range dead {
		s.complain(severity, o.At(fmt.Sprintf("spec.ports.%d.targetPort", i)),
			fmt.Sprintf("no container of %s has a port named %q", selected[0], service.Spec.Ports[i].TargetPort.StrVal),
			"name the container's port, or give targetPort its number")
	}
}
