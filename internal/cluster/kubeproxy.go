package cluster

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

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

// shareCPUWithKubeProxyEarly does so while kind is still at work, which spares the workers a restart of kube-proxy.
// It only saves time, so it has no error to report.
func shareCPUWithKubeProxyEarly(ctx context.Context, name string) {
	var client kubernetes.Interface
	_ = wait.PollUntilContextCancel(ctx, 3*time.Second, false, func(context.Context) (bool, error) {
		kubeconfig, err := provider().KubeConfig(name, false)
		if err == nil {
			_, client, err = clientOf([]byte(kubeconfig))
		}
		return err == nil, nil
	})
	_ = wait.PollUntilContextCancel(ctx, 150*time.Millisecond, false, func(ctx context.Context) (bool, error) {
		return client == nil || shareCPUWithKubeProxy(ctx, client) == nil, nil
	})
}
