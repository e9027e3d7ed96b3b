# A workload that serves for 700 ms after SIGTERM, where kube-proxy can lag by 1 s. It loses requests only now and then.
faults: {count: 3, mix: {delete: 1}, timing: worst}
workloads:
  - name: marginal
    onSigterm: drain
    linger: 700ms
    expect: {loss: some, findings: [stopped-while-routed]}
