package e2e

import (
	"cmp"
	"strconv"
	"testing"

	"kindsoak/internal/engine"
)

func TestTheLoadsNodeOutweighsAllWorkers(t *testing.T) {
	needsCluster(t)
	const unset = 1024
	var load, workers int
	for _, node := range provider.cluster.Nodes {
		said, err := engine.Docker(t.Context(), "inspect", "--format", "{{.HostConfig.CpuShares}}", node.Name)
		shares, notNumber := strconv.Atoi(said)
		if err := cmp.Or(err, notNumber); err != nil {
			t.Fatal(err)
		}
		if node.Name == provider.cluster.ControlPlane().Name {
			load = cmp.Or(shares, unset)
		} else {
			workers += cmp.Or(shares, unset)
		}
	}
	if load <= workers {
		t.Errorf("the control plane weighs %d, and the workers %d", load, workers)
	}
}
