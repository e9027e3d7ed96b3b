# Each word of the hook is an argument of its own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: httpd-fixed
spec:
  replicas: 2
  serviceName: httpd-fixed
  selector:
    matchLabels: {app: httpd-fixed}
  template:
    metadata:
      labels: {app: httpd-fixed}
    spec:
      containers:
        - name: httpd
          image: kindsoak.local/example-httpd:1
          command: [apache2, -DFOREGROUND, -f, /site/httpd.conf]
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
            - {name: run, mountPath: /run/server}
      volumes:
        - name: site
          configMap: {name: httpd-fixed}
  volumeClaimTemplates:
    - metadata: {name: run}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Mi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: httpd-fixed
data:
  index.html: Hello from httpd.
  httpd.conf: |
    LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
    LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
    LoadModule dir_module /usr/lib/apache2/modules/mod_dir.so
    ServerName localhost
    Listen 8080
    # By default httpd accepts a connection only with its first request, and so never closes a pool's spare ones.
    AcceptFilter http none
    DefaultRuntimeDir /run/server
    PidFile /run/server/httpd.pid
    ErrorLog /proc/self/fd/2
    DocumentRoot /site
---
apiVersion: v1
kind: Service
metadata:
  name: httpd-fixed
spec:
  selector: {app: httpd-fixed}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: httpd-fixed
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: httpd-fixed}
