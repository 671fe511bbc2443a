apiVersion: v1
kind: Namespace
metadata:
  name: flumi-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
  # It may hold Stacks too.
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
