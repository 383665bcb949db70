# Two instances on a Kafka cluster that you already have. docs/deploy.md says how to make the Secret "brooklet".
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: brooklet
spec:
  replicas: 2
  serviceName: brooklet-peers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: brooklet}
  template:
    metadata:
      labels: {app.kubernetes.io/name: brooklet}
    spec:
      # A Service's variables would begin with BROOKLET_ too.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: brooklet}
      containers:
        - name: brooklet
          image: brooklet:dev # the name under which you pushed the image
          env:
            - {name: BROOKLET_CLIENT_PROPERTIES, value: /etc/brooklet/client.properties}
            - {name: BROOKLET_USER, value: brooklet}
            - {name: BROOKLET_PASSWORD_FILE, value: /etc/brooklet/password}
            - {name: BROOKLET_STATE_MEMORY, value: 1GiB}
            - {name: BROOKLET_LOG_FORMAT, value: json}
            # Each instance needs an address of its own. The Service's name would break the election.
            - name: SCHEMA_REGISTRY_HOST_NAME
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {name: registry, containerPort: 8081}
            - {name: ksql, containerPort: 8088}
            - {name: console, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: registry}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: registry}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: registry}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1536Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: secret, mountPath: /etc/brooklet, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: secret
          secret: {secretName: brooklet}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: brooklet
spec:
  selector: {app.kubernetes.io/name: brooklet}
  ports:
    - {name: registry, port: 8081, targetPort: registry}
    - {name: ksql, port: 8088, targetPort: ksql}
    - {name: console, port: 8000, targetPort: console}
---
apiVersion: v1
kind: Service
metadata:
  name: brooklet-peers
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: brooklet}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: brooklet
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: brooklet}
