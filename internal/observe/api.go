package observe

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"kindsoak/results/history"
)

func (c *Cell) onPod(pod *corev1.Pod, gone bool, at history.Micros) {
	name := c.nameOf(pod.Name, pod.UID)
	note := func(kind history.Kind, event history.Event) {
		event.At, event.Kind, event.Source, event.Pod = at, kind, history.FromAPI, name
		c.record(event)
	}
	state := c.pods[name]
	if state == nil {
		state = &podState{}
		if c.pods[name] = state; c.subject.NamesRecur {
			c.latest[pod.Name] = name
		}
		note(history.PodCreated, history.Event{Containers: describeContainers(pod)})
	}
	if pod.Spec.NodeName != state.node {
		state.node = pod.Spec.NodeName
		note(history.PodPlaced, history.Event{Node: state.node})
	}
	if address, err := netip.ParseAddr(pod.Status.PodIP); err == nil {
		c.byAddress[address] = name
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if _, id, ok := strings.Cut(status.ContainerID, "://"); ok {
			c.observer.identify(id, c, name, status.Name)
		}
	}
	if !state.deleted && (gone || pod.DeletionTimestamp != nil) {
		state.deleted = true
		var grace history.Micros
		if seconds := pod.DeletionGracePeriodSeconds; seconds != nil {
			grace = history.Micros(*seconds) * history.Second
		}
		note(history.PodDeleted, history.Event{Grace: grace})
		c.lookAtPort(name, true)
	}
	ready := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
	if ready && !state.ready {
		note(history.PodReady, history.Event{})
	} else if !ready && state.ready {
		note(history.PodUnready, history.Event{})
	}
	state.ready = ready
	if gone {
		state.gone = at
		note(history.PodGone, history.Event{})
		c.observer.sweep(at)
	}
}

// describeContainers takes the main container to be the one that kubectl would choose.
func describeContainers(pod *corev1.Pod) []history.Container {
	main := cmp.Or(pod.Annotations["kubectl.kubernetes.io/default-container"], pod.Spec.Containers[0].Name)
	lasting := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool { return c.RestartPolicy == nil })
	var described []history.Container
	for _, container := range slices.Concat(pod.Spec.Containers, lasting) {
		description := history.Container{Name: container.Name, Sidecar: container.Name != main}
		if probe := container.ReadinessProbe; probe != nil {
			description.ReadinessPeriod = history.Micros(probe.PeriodSeconds) * history.Second
		}
		described = append(described, description)
	}
	return described
}

func (c *Cell) onSlice(slice *discoveryv1.EndpointSlice, gone bool, at history.Micros) {
	before, now := c.slices[slice.Name], map[string]history.Endpoint{}
	for _, endpoint := range slice.Endpoints {
		if endpoint.TargetRef != nil && !gone {
			now[c.nameOf(endpoint.TargetRef.Name, endpoint.TargetRef.UID)] = conditionsOf(endpoint.Conditions)
		}
	}
	c.slices[slice.Name] = now
	for pod, conditions := range now {
		if earlier, known := before[pod]; !known || earlier != conditions {
			c.lastChange = at
			c.record(history.Event{
				At: at, Kind: history.EndpointChanged, Source: history.FromAPI, Pod: pod, Endpoint: &conditions,
			})
			if state := c.pods[pod]; state != nil && conditions.Ready {
				state.port = c.portOf(slice)
				c.lookAtPort(pod, false)
			}
		}
	}
	for pod := range before {
		if _, stays := now[pod]; !stays {
			c.lastChange = at
			c.record(history.Event{At: at, Kind: history.EndpointGone, Source: history.FromAPI, Pod: pod})
		}
	}
}

// conditionsOf fills in what versions before 1.22 leave out.
func conditionsOf(given discoveryv1.EndpointConditions) history.Endpoint {
	ready := given.Ready == nil || *given.Ready
	return history.Endpoint{Ready: ready, Serving: *cmp.Or(given.Serving, &ready), Terminating: given.Terminating != nil && *given.Terminating}
}

func (c *Cell) onEvent(event *corev1.Event, gone bool, at history.Micros) {
	noted := history.Event{At: at, Kind: history.KubernetesEvent, Source: history.FromAPI, Reason: event.Reason, Detail: event.Message}
	if about := event.InvolvedObject; about.Kind == "Pod" {
		noted.Pod = c.nameOf(about.Name, about.UID)
	}
	if !gone && (noted.Pod == "" || c.pods[noted.Pod] != nil) {
		c.record(noted)
	}
}

// clip bounds text that an application controls, such as a probe's output.
func clip(text string) string {
	const most = 500
	if text = strings.TrimSpace(text); len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
