package deploy

import (
	"cmp"
	"strconv"
)

// leavesReplicasToAutoscaler reports whether the workload's replicas are applied as they are written, so that a release
// resets them as it does in production. That takes an autoscaler that runs here, and no other number from the user.
func (in *Installation) leavesReplicasToAutoscaler() bool {
	w := in.App.Workload
	if !in.TestsRelease || w.Autoscaler == nil || w.Autoscaler.Kind != "HorizontalPodAutoscaler" || w.Autoscaler.Omitted {
		return false
	}
	written, _ := strconv.Atoi(cmp.Or(w.Written("spec.replicas"), "1"))
	least, _ := strconv.Atoi(w.Autoscaler.Written("spec.minReplicas"))
	return written > 0 && w.Replicas == max(written, least)
}
