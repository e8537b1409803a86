# The name by which workers find the central manager. They learn its address from it.
apiVersion: v1
kind: Service
metadata:
  name: kuntur-central
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: kuntur
    app.kubernetes.io/component: central
  ports:
    - {name: registry, port: 9617}
    - {name: collector, port: 9618}
    - {name: schedd, port: 9619}
    - {name: transfer, port: 9620}
    - {name: negotiator, port: 9621}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kuntur-central
spec:
  replicas: 1  # A second would be another pool.
  serviceName: kuntur-central
  selector:
    matchLabels:
      app.kubernetes.io/name: kuntur
      app.kubernetes.io/component: central
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kuntur
        app.kubernetes.io/component: central
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      initContainers:
        - name: home
          image: kuntur
          command: [install, -d, -o, submitter, -g, submitter, -m, "700", /home/submitter]
          volumeMounts:
            - {name: state, subPath: home, mountPath: /home/submitter}
      containers:
        - name: kuntur
          image: kuntur
          command: [kuntur, up, --foreground, --shared, --config, /etc/kuntur/container-central.conf]
          ports:
            - {name: registry, containerPort: 9617}
            - {name: collector, containerPort: 9618}
            - {name: schedd, containerPort: 9619}
            - {name: transfer, containerPort: 9620}
            - {name: negotiator, containerPort: 9621}
            - {name: metrics, containerPort: 9622}
          env:
            - {name: _CONDOR_METRICS_INTERFACE, value: 0.0.0.0}
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:  # To run daemons and jobs under accounts of their own.
              drop: [ALL]
              add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
          volumeMounts:
            - {name: state, subPath: pool, mountPath: /var/lib/kuntur}
            - {name: state, subPath: home, mountPath: /home/submitter}
          startupProbe:  # A very large queue takes minutes to load.
            exec: {command: [condor_ping, -quiet, -type, schedd, READ]}
            periodSeconds: 5
            timeoutSeconds: 30
            failureThreshold: 130
          livenessProbe:  # The master watches the other daemons.
            exec: {command: [condor_ping, -quiet, -type, master, READ]}
            periodSeconds: 60
            timeoutSeconds: 30
            failureThreshold: 5
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
