apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  # By name, since a second replica would be another coordinator with another database.
  selector:
    statefulset.kubernetes.io/pod-name: coordinator-0
  ports:
    - {name: grpc, port: 7421, targetPort: grpc}
    - {name: metrics, port: 7422, targetPort: metrics}
---
# A StatefulSet ends the old pod before it starts the new one, so the database has one owner.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  replicas: 1
  serviceName: coordinator
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: warpsweep
      app.kubernetes.io/component: coordinator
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
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: warpsweep
          args:
            - serve
            - --listen=0.0.0.0:7421
            - --http=0.0.0.0:7422
            - --tls-cert=/run/secrets/warpsweep/tls.crt
            - --tls-key=/run/secrets/warpsweep/tls.key
            - --tokens
            - --log-format=json
          env:
            - {name: WARPSWEEP_DB, value: /var/lib/warpsweep/warpsweep.db}
          ports:
            - {name: grpc, containerPort: 7421}
            - {name: metrics, containerPort: 7422}
          # Kubernetes' gRPC probes do not speak TLS. The port opens once the database is migrated.
          startupProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            tcpSocket: {port: grpc}
          # This asks the scheduler through the private socket, which needs no token.
          livenessProbe:
            exec:
              command: [warpsweep, workers]
            periodSeconds: 20
            timeoutSeconds: 15
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/warpsweep}
            - {name: tls, mountPath: /run/secrets/warpsweep, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: coordinator-tls, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    # SQLite's write-ahead log needs a block device or a local disk, and not NFS.
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
