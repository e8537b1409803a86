# They wait for the Secret kuntur-invite: see docs/deploying.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kuntur-worker
spec:
  # No `replicas`, so that applying this again does not undo `kubectl scale`.
  selector:
    matchLabels:
      app.kubernetes.io/name: kuntur
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kuntur
        app.kubernetes.io/component: worker
    spec:
      automountServiceAccountToken: false  # Jobs could read it.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 660
      containers:
        - name: kuntur
          image: kuntur
          command: [kuntur, join, --foreground, --ephemeral, --file, /etc/kuntur-invite/invite,
                    --config, /etc/kuntur/container-worker.conf]
          ports:
            - {name: metrics, containerPort: 9622}
          env:
            - {name: _CONDOR_METRICS_INTERFACE, value: 0.0.0.0}
          resources:
            limits: {cpu: "2", memory: 4Gi}  # What it offers to jobs.
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:  # To run daemons and jobs under accounts of their own.
              drop: [ALL]
              add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
          volumeMounts:
            - {name: invite, mountPath: /etc/kuntur-invite, readOnly: true}
            - {name: state, mountPath: /var/lib/kuntur}
          readinessProbe:
            exec: {command: [condor_ping, -quiet, -type, collector, READ]}
            periodSeconds: 30
            timeoutSeconds: 30
          livenessProbe:  # Not the collector: jobs go on while the central manager is away.
            exec: {command: [condor_ping, -quiet, -type, master, READ]}
            periodSeconds: 60
            timeoutSeconds: 30
            failureThreshold: 5
      volumes:
        - name: invite
          secret: {secretName: kuntur-invite, defaultMode: 256}  # 0400: jobs can't read it.
        - name: state  # A restarted container keeps its name, so its jobs run again at once.
          emptyDir: {}
