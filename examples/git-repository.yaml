# Deploys the folder infra/ of a git repository, at each new commit. It needs Flux's
# source-controller, and the namespace's label pulumi.com/flux-access=true (docs/install.md).
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: platform
spec:
  url: https://git.example.com/platform/infrastructure.git
  ref:
    branch: main
  interval: 1m
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: platform
spec:
  stack: prod
  fluxSource:
    sourceRef:
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: GitRepository
      name: platform
    dir: infra
