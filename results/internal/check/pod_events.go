package check

import (
	"fmt"
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
	"kindsoak/results/internal/measure"
)

// podEvents checks that each source of events on the cluster's side reported what it must have seen.
func podEvents() check {
	heard := map[history.Source]bool{}
	return check{
		subject: "how the pods started and stopped",
		needs:   []history.Evidence{history.PodEvents},
		event:   func(event history.Event) { heard[event.Source] = true },
		judge: func(m *measure.Measurement, r result) {
			lost := lostEvents(m.Life, heard[history.FromRuntime])
			r.addIf(lost != "", broken, lost)
			var probed, exited, signalled bool
			for _, pod := range m.Life.Pods {
				for _, container := range pod.ContainerRuns {
					probed = probed || container.ReadinessPeriod > 0 && pod.Ready != lifecycle.Never
					exited = exited || pod.Stopped(container) && container.Exited != lifecycle.Never
					signalled = signalled || container.StopBegan() != lifecycle.Never
				}
			}
			r.addIf(probed && !heard[history.FromKubelet], broken, "the kubelet's log shows no probe")
			r.addIf(exited && !signalled, broken, "the runtime's log shows no signal")
		},
	}
}

// lostEvents returns "" unless the history lacks something that must have happened.
func lostEvents(life *lifecycle.Cell, heardRuntime bool) string {
	switch {
	case len(life.Pods) == 0:
		return "the history shows no pod: the cluster's events are lost"
	case !life.Route.Worker && !slices.ContainsFunc(life.Pods, func(pod *lifecycle.Pod) bool { return len(pod.Listed) > 0 }):
		return "the history shows no ready endpoint: the Service's events are lost"
	case !heardRuntime:
		return "the history shows no container: the runtime's events are lost"
	}
	deletedPod := map[int]bool{}
	for _, pod := range life.Pods {
		if pod.Deleted != lifecycle.Never {
			deletedPod[life.FaultAt(pod.Deleted)] = true
		}
	}
	for _, fault := range life.Faults {
		switch {
		case !fault.Confirmed:
		case fault.Victim != nil && fault.Victim.Exited == lifecycle.Never:
			return fmt.Sprintf("the history shows no process that fault %d ended: events are lost", fault.Number)
		case fault.Settled != lifecycle.Never && !deletedPod[fault.Number] && !fault.OnMachines:
			return fmt.Sprintf("the history shows no pod that fault %d stopped: events are lost", fault.Number)
		}
	}
	return ""
}
