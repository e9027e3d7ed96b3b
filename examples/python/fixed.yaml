# `exec` alone would not do: as PID 1, Python ignores SIGTERM unless it has a handler. tini passes the signal on.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: python-fixed
spec:
  replicas: 2
  selector:
    matchLabels: {app: python-fixed}
  template:
    metadata:
      labels: {app: python-fixed}
    spec:
      terminationGracePeriodSeconds: 8
      containers:
        - name: python
          image: kindsoak.local/example-python:1
          command: [tini, --, python3, -m, http.server, --directory, /site, "8080"]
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
          configMap: {name: python-fixed}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: python-fixed
data:
  index.html: Hello from Python.
---
apiVersion: v1
kind: Service
metadata:
  name: python-fixed
spec:
  selector: {app: python-fixed}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: python-fixed
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: python-fixed}
