# Common mistakes, each beside its remedy. Defects of start-up arrive by a
# redeploy from a healthy revision, which is rolled back after each fault.
load: {rate: 25}
faults:
  timing: random
  count: 2
  mix: {redeploy: 1}
defaults:
  preStop: {type: sleep, duration: 3s}
workloads:
  - name: no-readiness-probe
    faults: {count: 1}
    redeploy: {readiness: none, warmUp: {beforeListen: 4s}}
    expect: {loss: some, findings: [ready-but-not-serving]}
  - name: with-readiness-probe
    faults: {count: 1}
    redeploy: {warmUp: {beforeListen: 4s}}

  - name: recreate
    strategy: Recreate
    warmUp: {beforeListen: 1s}
    expect: &outage {loss: some, findings: [no-ready-endpoints]}
  - name: lone-replica-unavailable
    replicas: 1
    strategy: {maxSurge: 0, maxUnavailable: 1}
    warmUp: {beforeListen: 4s}
    expect: *outage
  - name: lone-replica-surge
    replicas: 1
    warmUp: {beforeListen: 4s}

  - name: budget-blocks-drain
    budget: {minAvailable: 2}
    faults: {mix: {drain: 1}, deadline: 5s}
    expect: {findings: [drain-blocked]}
  - name: budget-allows-drain
    budget: {minAvailable: 1}
    faults: {mix: {drain: 1}}

  - name: liveness-kills-slow-start
    faults: {count: 1, deadline: 12s}
    redeploy: {liveness: http, warmUp: {beforeListen: 7s}, preStop: none}
    expect: {findings: [restarted-by-probe, rollout-stalled]}
  - name: startup-probe-waits
    faults: {count: 1}
    redeploy: {liveness: http, warmUp: {beforeListen: 7s}, startup: {type: http, failureThreshold: 30}}

  - name: rollout-never-ready
    faults: {count: 1, deadline: 12s}
    redeploy: {warmUp: {afterListen: 1h}}
    expect: {findings: [rollout-stalled]}
  - name: rollout-becomes-ready
    faults: {count: 1}
    redeploy: {warmUp: {afterListen: 2s}}

  - &long-requests
    name: long-requests-cut
    work: 5s
    onSigterm: exit
    load: {rate: 10, timeout: 12s}
    faults: {mix: {delete: 1}, control: 6s}
    expect: {loss: some, findings: [in-flight-cut]}
  - <<: *long-requests
    name: long-requests-finished
    onSigterm: graceful
    expect: {loss: none}

  - &posts
    name: keep-alive-cut
    work: 200ms
    onSigterm: exit
    load: {method: POST, body: "{}"}
    faults: {count: 3, mix: {delete: 1}}
    expect: {loss: some, findings: [keep-alive-cut]}
  - <<: *posts
    name: keep-alive-closed
    onSigterm: drain
    linger: 2s
    expect: {loss: none}

  - &refuses-work
    name: errors-while-stopping
    onSigterm: fail
    linger: 2s
    preStop: none
    faults: {mix: {delete: 1}, timing: worst}
    expect: {loss: some, findings: [errors-while-stopping]}
  - <<: *refuses-work
    name: serves-while-stopping
    onSigterm: drain
    expect: {loss: none}

  # A redeploy is sure to stop the pod that has the shared channel.
  - &calls
    name: grpc-calls-cut
    work: 200ms
    onSigterm: exit
    load: {protocol: grpc}
    expect: {loss: some, findings: [keep-alive-cut]}
  - <<: *calls
    name: grpc-calls-finished
    onSigterm: graceful
    expect: {loss: none}
  - <<: *refuses-work
    name: grpc-unavailable-while-stopping
    load: {protocol: grpc}
  - <<: *refuses-work
    name: grpc-serves-while-stopping
    onSigterm: drain
    load: {protocol: grpc}
    expect: {loss: none}

  - &streams
    name: streams-cut
    onSigterm: exit
    faults: {mix: {delete: 1}}
    matrix:
      load.protocol: [websocket, sse]
    expect: {findings: [stream-cut]}
  - <<: *streams
    name: streams-awaited
    onSigterm: wait
    grace: 6s
    expect: {findings: [stream-cut, killed-at-grace]}
  - <<: *streams
    name: streams-ended
    onSigterm: graceful
    expect: {loss: none}

  - name: revision-crashes
    faults: {count: 1}
    redeploy: {crashAt: 10}
    expect: {loss: some, findings: [crashed], allow: [no-ready-endpoints]} # Both new pods may be down at once.
  - name: revision-stays-up
    faults: {count: 1}
    redeploy: {work: 30ms}

  - name: plain-sidecar
    sidecar: plain
    faults: {count: 4}
    expect: {loss: some, findings: [sidecar-exited-first]}
  - name: native-sidecar
    sidecar: native
  - name: native-sidecar-balanced
    sidecar: native
    routes: [load-balancer]
    loadBalancer: {externalTrafficPolicy: Cluster}
