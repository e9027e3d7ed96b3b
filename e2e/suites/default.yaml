# The common ways of shutting down behind a Service, under three kinds of fault, each aimed at the worst moment.
# The margin needs few requests, and seven cells' load must leave two slow cores room to stop a pod on time.
cluster: {cellsAtOnce: 7, faultSpacing: 1200ms}
load: {rate: 10}
# One round stops five pods of each workload. Against a baseline, a cell gets more while its verdict is open.
faults: {count: 3, timing: worst}
workloads:
  - name: no-prestop
    expect: {loss: some, findings: [stopped-while-routed]}
  - name: prestop-sleep
    preStop: {type: sleep, duration: 3s}
  - name: prestop-http
    preStop: {type: httpGet, duration: 3s}
    readiness: tcp

  - name: exit-at-once
    onSigterm: exit
    expect: {loss: some, findings: [stopped-while-routed], allow: [in-flight-cut]}
  - name: lame-duck
    onSigterm: drain
  - name: slow-start
    preStop: {type: sleep, duration: 3s}
    warmUp: {afterListen: 1s}
    startup: {type: http, failureThreshold: 30}
    liveness: http

  - name: native-sleep
    preStop: {type: native-sleep, duration: 3s}
