# flumi as a Flux add-on. Point the HelmRepository and the image at your registry, and the
# ExternalSecret at your store.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: flumi-system
resources:
  - namespace.yaml
  - helm-repository.yaml
  - helm-release.yaml
  - external-secret.yaml
