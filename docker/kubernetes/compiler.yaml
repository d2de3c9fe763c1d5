# Compile-only workers need no GPU, and lose nothing if they are evicted.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: compiler
spec:
  replicas: 0
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: warpsweep
      app.kubernetes.io/component: compiler
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # The default profile allows Landlock, which a profile of your own must too.
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: compiler
          image: warpsweep-worker
          args:
            - worker
            - --compile-only
            - --server=coordinator:7421
            - --tls-ca=/run/secrets/warpsweep/ca.pem
            - --token-file=/run/secrets/warpsweep/token
            - --cache=/var/cache/warpsweep
            - --log-format=json
          resources:
            # Under cgroup v2, it starts a compiler for each core of the limit.
            limits: {cpu: "16", memory: 16Gi}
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
          secret: {secretName: compiler-credentials, defaultMode: 0440}
        - name: cache
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
# They compile users' code, so they may reach only the coordinator and DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: compiler
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: warpsweep, app.kubernetes.io/component: compiler}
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
