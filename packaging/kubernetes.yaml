# A cluster of three nodes. docs/install.md says how to make the secrets; set the image and etcd's endpoints below.
apiVersion: v1
kind: ConfigMap
metadata:
  name: millrace
data:
  node.conf: |
    node {
      id = ${POD}
      listen = "0.0.0.0:7070"
      advertise = ${MILLRACE_NODE}
      state_dir = /var/lib/millrace/state
      token_file = /etc/millrace/token/token
      # If a service mesh provides TLS: behind_proxy = true in place of this, and HTTP in MILLRACE_NODE and the probes.
      tls {
        cert_file = /etc/millrace/tls/tls.crt
        key_file = /etc/millrace/tls/tls.key
        ca_file = /etc/millrace/tls/ca.crt
      }
      etcd {
        endpoints = ["https://etcd-0.etcd:2379", "https://etcd-1.etcd:2379", "https://etcd-2.etcd:2379"]
        tls {
          cert_file = /etc/millrace/etcd/tls.crt
          key_file = /etc/millrace/etcd/tls.key
          ca_file = /etc/millrace/etcd/ca.crt
        }
      }
      allow.paths = [/etc/millrace/secrets, /var/lib/millrace/files]
      log_format = json
    }
---
# Gives each node a name, by which the others reach it even while it drains.
apiVersion: v1
kind: Service
metadata:
  name: millrace-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: millrace}
  ports: [{name: https, port: 7070}]
---
# The API and the console, from any node.
apiVersion: v1
kind: Service
metadata:
  name: millrace
spec:
  selector: {app.kubernetes.io/name: millrace}
  ports: [{name: https, port: 7070}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: millrace
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: millrace}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: millrace
spec:
  serviceName: millrace-nodes
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: millrace}
  template:
    metadata:
      labels: {app.kubernetes.io/name: millrace}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # For the drain, and then for the commits of jobs that no other node could take.
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 7070
        runAsGroup: 7070
        fsGroup: 7070
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: millrace}
      containers:
        - name: millrace
          image: registry.example.com/millrace:0.1.0
          args: [node, /etc/millrace/config/node.conf]
          # The last three also let `kubectl exec` run `millrace job` with no options.
          env:
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: MILLRACE_NODE
              value: https://$(POD).millrace-nodes.$(NAMESPACE).svc:7070
            - name: MILLRACE_TOKEN_FILE
              value: /etc/millrace/token/token
            - name: MILLRACE_TLS_CA
              value: /etc/millrace/tls/ca.crt
          ports: [{name: https, containerPort: 7070}]
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: {command: [millrace, node, drain]}
          # Jobs share half of the memory limit.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/millrace}
            - {name: scratch, mountPath: /tmp}
            - {name: config, mountPath: /etc/millrace/config, readOnly: true}
            - {name: token, mountPath: /etc/millrace/token, readOnly: true}
            - {name: tls, mountPath: /etc/millrace/tls, readOnly: true}
            - {name: etcd, mountPath: /etc/millrace/etcd, readOnly: true}
            - {name: secrets, mountPath: /etc/millrace/secrets, readOnly: true}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: config, configMap: {name: millrace}}
        - {name: token, secret: {secretName: millrace-token, defaultMode: 0440}}
        - {name: tls, secret: {secretName: millrace-tls, defaultMode: 0440}}
        - {name: etcd, secret: {secretName: millrace-etcd, defaultMode: 0440}}
        - {name: secrets, secret: {secretName: millrace-secrets, defaultMode: 0440, optional: true}}
  # Large transactions wait here, once for each sink.
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
