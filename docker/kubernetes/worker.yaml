apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 1
  strategy:
    # There may be no free GPU for a new pod until an old one has gone.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: warpsweep
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: *labels
    spec:
      # Draining takes up to 25 s.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # The default profile allows Landlock, which a profile of your own must too.
        seccompProfile: {type: RuntimeDefault}
      containers:
        # It has no probes: nothing dials it, and the coordinator takes a silent worker's leases.
        - name: worker
          image: warpsweep-worker
          args:
            - worker
            - --server=coordinator:7421
            - --tls-ca=/run/secrets/warpsweep/ca.pem
            - --token-file=/run/secrets/warpsweep/token
            - --cache=/var/cache/warpsweep
            - --log-format=json
          resources:
            # Under cgroup v2, it starts a compiler for each core of the limit.
            limits: {nvidia.com/gpu: 1, cpu: "8", memory: 16Gi}
            requests: {ephemeral-storage: 10Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: credentials, mountPath: /run/secrets/warpsweep, readOnly: true}
            - {name: cache, mountPath: /var/cache/warpsweep}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: credentials
          secret: {secretName: worker-credentials, defaultMode: 0440}
        - name: cache
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
# Workers compile and run users' code, so they may reach only the coordinator and DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: worker
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: warpsweep, app.kubernetes.io/component: worker}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: warpsweep, app.kubernetes.io/component: coordinator}
      ports:
        - {protocol: TCP, port: 7421}
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
