apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [central.yaml, workers.yaml]
images:
  - name: kuntur
    newName: kuntur  # Where you have pushed the image.
    newTag: latest
