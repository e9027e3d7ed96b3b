#!/usr/bin/env bash
# What one would write without kindsoak: deletes pods under load with kind, kubectl and vegeta, three workloads at a time.
# Usage: plain.sh NAME IMAGE DIR FAULTS RATE, as for stock-kind.sh. DIR holds image.tar, and WORKLOAD.json for each workload.
set -euo pipefail
name=$1 image=$2 dir=$3 faults=$4 rate=$5
node=$name-control-plane

trap 'echo deleting; kind delete cluster --quiet --name "$name"' EXIT
"$(dirname "$0")/stock-kind.sh" "$name" "$image"
kind load image-archive --name "$name" "$dir/image.tar"
docker cp --quiet "$(command -v vegeta)" "$node:/usr/local/bin/vegeta"

measure() {
  local workload=$1 address keepalive pod
  k() { kubectl --namespace "$workload" "$@"; }
  k create namespace "$workload" >/dev/null
  k apply --filename "$dir/$workload.json" >/dev/null
  k rollout status --timeout=2m deployment/app >/dev/null
  address=$(k get service app --output 'jsonpath={.spec.clusterIP}')
  sleep 1 # kube-proxy's sync period
  for keepalive in true false; do
    echo "GET http://$address/" | docker exec --interactive "$node" vegeta attack -name "$workload" \
      -rate "$rate" -timeout 2s -duration "$((60 + 30 * faults))s" -keepalive="$keepalive" -output "/$workload-$keepalive.bin" &
  done
  sleep 3 # the control window
  for _ in $(seq "$faults"); do
    sleep "0.$((RANDOM % 10))"
    pod=$(k get pods --output name | shuf --head-count 1)
    k delete --timeout=2m "$pod" >/dev/null
    k rollout status --timeout=2m deployment/app >/dev/null
    sleep 1
  done
  docker exec "$node" pkill -INT --full "vegeta attack -name $workload "
  wait
  kubectl delete namespace --wait=false "$workload" >/dev/null
  echo "$workload: $faults faults, $(docker exec "$node" vegeta report "/$workload-true.bin" "/$workload-false.bin" | grep Success | tr -s ' ')"
}

export -f measure
export dir faults rate node
basename --suffix .json "$dir"/*.json | xargs --max-procs 3 --max-args 1 bash -euo pipefail -c 'measure "$1"' measure
