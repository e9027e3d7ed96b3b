# Every example as a workload of a suite, with what it should show.
faults: {count: 3}
workloads:
  - name: nginx-broken
    manifests: nginx/broken.yaml
    expect: {loss: some, findings: [stopped-while-routed]}
  - name: nginx-fixed
    manifests: nginx/fixed.yaml
  - name: httpd-broken
    manifests: httpd/broken.yaml
    expect: {loss: some, findings: [prestop-failed, stopped-while-routed]}
  - name: httpd-fixed
    manifests: httpd/fixed.yaml
  - name: python-broken
    manifests: python/broken.yaml
    expect: {loss: any, findings: [killed-at-grace]}
  - name: python-fixed
    manifests: python/fixed.yaml
