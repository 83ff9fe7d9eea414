apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - path: deployment.yaml
images:
  # Named as the base leaves it: put its newName here.
  - {name: taxograft, newTag: 0.1.0-gpu}
