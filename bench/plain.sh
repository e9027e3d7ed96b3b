#!/usr/bin/env bash
# What one would write without kindsoak: deletes pods under load, at random moments, with kind, kubectl and vegeta.
# Usage: plain.sh NAME IMAGE DIR FAULTS RATE, as for stock-kind.sh. DIR holds image.tar and workload.json.
set -euo pipefail
name=$1 image=$2 dir=$3 faults=$4 rate=$5
node=$name-control-plane

trap 'kind delete cluster --quiet --name "$name"' EXIT
"$(dirname "$0")/stock-kind.sh" "$name" "$image"
kind load image-archive --name "$name" "$dir/image.tar"
docker cp --quiet "$(command -v vegeta)" "$node:/usr/local/bin/vegeta"

kubectl apply --filename "$dir/workload.json" >/dev/null
kubectl rollout status --timeout=2m deployment/app >/dev/null
address=$(kubectl get service app --output 'jsonpath={.spec.clusterIP}')
sleep 1 # kube-proxy's sync period
for keepalive in true false; do
  echo "GET http://$address/" | docker exec --interactive "$node" vegeta attack -rate "$rate" -timeout 2s \
    -duration "$((60 + 30 * faults))s" -keepalive="$keepalive" -output "/$keepalive.bin" &
done
sleep 3 # the control window

echo "faults begin"
for _ in $(seq "$faults"); do
  sleep "0.$((RANDOM % 10))"
  pod=$(kubectl get pods --output name | shuf --head-count 1)
  date +%s%N,fault >>"$dir/faults.csv"
  kubectl delete --timeout=2m "$pod" >/dev/null
  kubectl rollout status --timeout=2m deployment/app >/dev/null
  sleep 1
done
echo "faults end"
docker exec "$node" pkill -INT --full "vegeta attack"
wait

# A request's line begins with its time and its status.
docker exec "$node" vegeta encode --to csv /true.bin /false.bin | cut -d, -f1,2 | sort -t, -k1,1n - "$dir/faults.csv" |
  awk -F, '$2 == "fault" {fresh = 1; next} $2 != 200 && fresh {lossy++; fresh = 0} END {print "lossy faults:", lossy + 0}'
