apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, disruption-budget.yaml]
labels:
  - pairs: {app.kubernetes.io/name: taxograft}
images:
  # Add newName, for the registry to which you pushed the image.
  - {name: taxograft, newTag: 0.1.0}
