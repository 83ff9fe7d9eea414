apiVersion: apps/v1
kind: Deployment
metadata:
  name: taxograft
spec:
  replicas: 2
  selector:
    matchLabels: &labels {app.kubernetes.io/name: taxograft}
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # They would be TAXOGRAFT_* variables.
      enableServiceLinks: false
      # The pause before SIGTERM, and then the server's 25 seconds to drain.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *labels}
      containers:
        - name: taxograft
          image: taxograft
          ports:
            - {name: http, containerPort: 8000}
          envFrom:
            - secretRef: {name: taxograft}
          env:
            # Named as well, so that a pod does not start without them and keep a key or a log of its own.
            - name: TAXOGRAFT_API_KEY
              valueFrom: {secretKeyRef: {name: taxograft, key: TAXOGRAFT_API_KEY}}
            - name: TAXOGRAFT_DATABASE_URL
              valueFrom: {secretKeyRef: {name: taxograft, key: TAXOGRAFT_DATABASE_URL}}
            # Otherwise there is a thread for each of the node's cores.
            - name: OMP_NUM_THREADS
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 6Gi}
          # The port opens once the models are loaded, and a new pod first encodes the taxonomy.
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 5, failureThreshold: 360}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 20, timeoutSeconds: 10}
          lifecycle:
            # Requests keep coming until every node has heard that the pod is leaving.
            preStop: {sleep: {seconds: 5}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
