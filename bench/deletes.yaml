# Six workloads of the suite `default` under deletes alone, which is what plain.sh does too.
cluster: {cellsAtOnce: 6, faultSpacing: 1100ms}
load: {rate: 20}
faults: {count: 20, mix: {delete: 1}}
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
  - name: native-sleep
    preStop: {type: native-sleep, duration: 3s}
