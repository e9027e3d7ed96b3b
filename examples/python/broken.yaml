# The shell stays PID 1 and passes on no signal, so every pod waits to be killed.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: python-broken
spec:
  replicas: 2
  selector:
    matchLabels: {app: python-broken}
  template:
    metadata:
      labels: {app: python-broken}
    spec:
      terminationGracePeriodSeconds: 8
      containers:
        - name: python
          image: kindsoak.local/example-python:1
          command: [sh, -c, "cd /site; python3 -m http.server 8080; echo stopped"]
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 1
          lifecycle:
            preStop:
              exec:
                command: [sleep, "3"]
          volumeMounts:
            - {name: site, mountPath: /site}
      volumes:
        - name: site
          configMap: {name: python-broken}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: python-broken
data:
  index.html: Hello from Python.
---
apiVersion: v1
kind: Service
metadata:
  name: python-broken
spec:
  selector: {app: python-broken}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: python-broken
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: python-broken}
