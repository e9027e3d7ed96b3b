package cluster

import (
	"fmt"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"kindsoak/internal/kubeversion"
	"kindsoak/internal/nodeimage"
)

// Spec is everything that tells one cluster from another. A kept cluster is reused only for an equal Spec.
type Spec struct {
	Version       kubeversion.Version
	Image         nodeimage.Image
	Workers       int
	ProxyMode     string
	MinSyncPeriod time.Duration
	FeatureGates  map[string]bool
}

const podNetwork = "10.244.0.0/16"

// builtImagePatch names the image's etcd. It also drops what a throwaway control plane of one node
// does not need, and leaves the timing of the kubelet and kube-proxy alone.
const builtImagePatch = `kind: ClusterConfiguration
etcd:
  local:
    imageTag: ` + nodeimage.EtcdTag + `
    extraArgs: {unsafe-no-fsync: "true"}
controllerManager:
  extraArgs: {leader-elect: "false"}
scheduler:
  extraArgs: {leader-elect: "false"}
`

// kindConfig keeps to kind's defaults wherever the suite and the image allow.
// The patches have no apiVersion, which varies with Kubernetes.
func (s Spec) kindConfig(cgroupV1 bool) *v1alpha4.Cluster {
	config := &v1alpha4.Cluster{
		Nodes:        []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: s.Image.Ref}},
		FeatureGates: s.FeatureGates,
		Networking:   v1alpha4.Networking{PodSubnet: podNetwork, KubeProxyMode: v1alpha4.ProxyMode(s.ProxyMode)},
		KubeadmConfigPatches: []string{
			fmt.Sprintf("kind: KubeProxyConfiguration\n%s:\n  minSyncPeriod: %s\n", s.ProxyMode, s.MinSyncPeriod),
		},
	}
	for range s.Workers {
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, Image: s.Image.Ref})
	}
	if cgroupV1 && s.Version.Minor >= 35 {
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, "kind: KubeletConfiguration\nfailCgroupV1: false\n")
	}
	if s.Image.Origin == nodeimage.Built {
		config.Networking.DisableDefaultCNI = true
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, builtImagePatch)
	}
	return config
}

// Equal reports whether a cluster of one Spec serves for the other.
func (s Spec) Equal(other Spec) bool { return s.encoded() == other.encoded() }
