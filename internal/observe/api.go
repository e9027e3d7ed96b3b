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

func (c *namespaceWatch) onPod(pod *corev1.Pod, gone bool, at history.Micros) {
	name := c.nameOf(pod.Name, pod.UID)
	note := func(kind history.Kind, event history.Event) {
		event.At, event.Kind, event.Source, event.Pod = at, kind, history.FromAPI, name
		c.record(event)
	}
	state := c.pods[name]
	if state == nil {
		state = &podState{containers: describeContainers(pod, c.scrub), release: c.release.releaseOf(pod)}
		if c.pods[name] = state; c.subject.NamesRecur {
			c.latest[pod.Name] = name
		}
		note(history.PodCreated, history.Event{Containers: state.containers, Release: state.release})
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
		c.watchPort(name, true)
		c.watchExits(name)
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

func (c *namespaceWatch) onSlice(slice *discoveryv1.EndpointSlice, gone bool, at history.Micros) {
	before, now := c.slices[slice.Name], map[string]history.Endpoint{}
	// A pod that lacks the Service's named port is put in a slice of its own, which routes nothing.
	routes := !gone && c.portOf(slice) != 0
	for _, endpoint := range slice.Endpoints {
		if endpoint.TargetRef != nil && routes {
			name := c.nameOf(endpoint.TargetRef.Name, endpoint.TargetRef.UID)
			if now[name] = conditionsOf(endpoint.Conditions); now[name].Ready && !before[name].Ready {
				c.noteAddresses(name, endpoint.Addresses)
			}
		}
	}
	if c.slices[slice.Name], c.lastSlices[slice.Name] = now, slice; gone {
		delete(c.lastSlices, slice.Name)
	}
	for pod, conditions := range now {
		if earlier, known := before[pod]; !known || earlier != conditions {
			c.lastChange = at
			c.record(history.Event{
				At: at, Kind: history.EndpointChanged, Source: history.FromAPI, Pod: pod, Endpoint: &conditions,
			})
			if state := c.pods[pod]; state != nil && conditions.Ready {
				state.port = c.portOf(slice)
				c.watchPort(pod, false)
				c.listPrograms(pod)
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

// noteAddresses lets requests be traced to a pod that the Service lists although it is not the subject's.
func (c *namespaceWatch) noteAddresses(pod string, addresses []string) {
	for _, text := range addresses {
		if address, err := netip.ParseAddr(text); err == nil {
			c.byAddress[address] = pod
		}
	}
}

// conditionsOf fills in what versions before 1.22 stop out.
func conditionsOf(given discoveryv1.EndpointConditions) history.Endpoint {
	ready := given.Ready == nil || *given.Ready
	return history.Endpoint{Ready: ready, Serving: *cmp.Or(given.Serving, &ready), Terminating: given.Terminating != nil && *given.Terminating}
}

func (c *namespaceWatch) onEvent(event *corev1.Event, gone bool, at history.Micros) {
	noted := history.Event{At: at, Kind: history.KubernetesEvent, Source: history.FromAPI, Reason: event.Reason, Detail: event.Message}
	if about := event.InvolvedObject; about.Kind == "Pod" {
		noted.Pod = c.nameOf(about.Name, about.UID)
		// The path has the form "spec.containers{web}".
		_, container, _ := strings.Cut(about.FieldPath, "{")
		noted.Container = strings.TrimSuffix(container, "}")
	}
	if !gone && (noted.Pod == "" || c.pods[noted.Pod] != nil) {
		c.record(noted)
	}
}

// longestText bounds what an application controls, such as a probe's output.
const longestText = 500

func clip(text string) string {
	if text = strings.TrimSpace(text); len(text) > longestText {
		return strings.ToValidUTF8(text[:longestText], "") + "…"
	}
	return text
}
