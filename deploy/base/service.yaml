apiVersion: v1
kind: Service
metadata:
  name: taxograft
spec:
  selector: {app.kubernetes.io/name: taxograft}
  # A client then reads its own commits, and follows a training on the pod where it started it.
  sessionAffinity: ClientIP
  ports:
    - {name: http, port: 8000, targetPort: http}
