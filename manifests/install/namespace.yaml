apiVersion: v1
kind: Namespace
metadata:
  name: flumi-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
  # Flux and Argo CD must not delete this namespace, because it may also contain Stacks.
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
