package check

import (
	"fmt"
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
	"kindsoak/results/internal/measure"
)

// tracing checks that the load is known to have reached the pods that were disrupted.
func tracing() check {
	var served, traced int64
	return check{
		subject: "which pods the requests reached",
		needs:   []history.Evidence{history.Requests, history.PodEvents},
		applies: func(header history.Header) bool { return !header.Traits.Worker },
		request: func(request history.Request) {
			if request.Outcome.Failed() {
				return
			}
			served++
			if _, onlyNode := request.RoutedTo.Node(); request.RoutedTo != "" && !onlyNode {
				traced++
			}
		},
		judge: func(m *measure.Measurement, r result) {
			if !m.Header.Traits.ViaFrontend {
				r.addIf(traced < served*99/100, broken,
					fmt.Sprintf("only %d of %d good requests could be traced to a pod", traced, served))
				return
			}
			called := slices.ContainsFunc(m.Life.Pods, func(pod *lifecycle.Pod) bool { return pod.FirstRouted != lifecycle.Never })
			r.addIf(!called, broken, "the frontend never connected to the disrupted pods: give --path one that needs them")
		},
	}
}
