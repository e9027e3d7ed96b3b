#!/usr/bin/env bash
# Starts a cluster of three nodes with the kind command and its defaults, and returns when workloads can run.
# Usage: stock-kind.sh NAME IMAGE, with KUBECONFIG set. ETCD_TAG marks an image that kindsoak built.
set -euo pipefail
name=$1 image=$2
: "${KUBECONFIG:?}"

config() {
  echo "kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes: [{role: control-plane}, {role: worker}, {role: worker}]"
  # All that such an image cannot start without.
  [ -z "${ETCD_TAG:-}" ] || echo "networking: {disableDefaultCNI: true}
kubeadmConfigPatches: ['{kind: ClusterConfiguration, etcd: {local: {imageTag: $ETCD_TAG}}}']"
}

config | kind create cluster --quiet --name "$name" --image "$image" --config -
echo created
kubectl wait --for=condition=Ready --timeout=5m nodes --all >/dev/null
if [ -n "${ETCD_TAG:-}" ]; then
  routes=$(kubectl get nodes --output 'jsonpath={range .items[*]}ip route add {.spec.podCIDR} via {.status.addresses[0].address}{"\n"}{end}')
  for node in $(kind get nodes --name "$name"); do
    own=$(docker inspect --format '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' "$node")
    docker exec "$node" sh -ec "ip route add unreachable 10.244.0.0/16; $(grep -v " $own\$" <<<"$routes")" &
  done
  wait
fi
kubectl rollout status --namespace kube-system --timeout=5m daemonset/kube-proxy >/dev/null
echo "ready after ${SECONDS}s"
