package cluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"kindsoak/internal/engine"
)

// controlPlaneShares is eight times a worker's. A pod's request only divides its node's share, and at an
// equal one the generators wait for hundreds of milliseconds while the workers start pods.
const controlPlaneShares = "8192"

func (c *Cluster) favourControlPlane(ctx context.Context) error {
	if _, err := engine.Docker(ctx, "update", "--cpu-shares", controlPlaneShares, c.ControlPlane().Name); err != nil {
		return fmt.Errorf("giving the control plane its share of CPU: %w", err)
	}
	return nil
}

// kubeProxyShare requests CPU, which kubeadm does not. The load's kube-proxy shares its node with
// the API server, and would wait for it: seconds of routing lag that come from the rig alone.
const kubeProxyShare = `{"spec": {"updateStrategy": {"rollingUpdate": {"maxUnavailable": "100%"}},
	"template": {"spec": {"containers": [{"name": "kube-proxy", "resources": {"requests": {"cpu": "100m"}}}]}}}}`

func shareCPUWithKubeProxy(ctx context.Context, client kubernetes.Interface) error {
	if _, err := client.AppsV1().DaemonSets(metav1.NamespaceSystem).Patch(ctx, "kube-proxy", types.StrategicMergePatchType, []byte(kubeProxyShare), metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("giving kube-proxy its share of CPU: %w", err)
	}
	return nil
}
