# No request fails in either, so only the ledger tells them apart.
load: {journey: ../../examples/orders/journey.yaml}
faults: {count: 1, mix: {redeploy: 1}}
workloads:
  - name: stores-first
    manifests: ../../examples/orders/fixed.yaml
    select: {workload: deployment/web}
  - name: acknowledges-first
    manifests: ../../examples/orders/broken.yaml
    select: {workload: deployment/web}
    expect: {findings: [write-lost]}
