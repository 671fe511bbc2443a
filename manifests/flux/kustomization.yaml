# Installs flumi with Flux. Before you apply it, set your registry in helm-repository.yaml and
# helm-release.yaml, and your secret store in external-secret.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: flumi-system
resources:
  - namespace.yaml
  - helm-repository.yaml
  - helm-release.yaml
  - external-secret.yaml
