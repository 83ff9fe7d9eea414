apiVersion: apps/v1
kind: Deployment
metadata:
  name: taxograft
spec:
  # There may be no spare GPU for an extra pod.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: taxograft
          resources:
            requests: {memory: 4Gi}
            limits: {memory: 12Gi, nvidia.com/gpu: 1}
