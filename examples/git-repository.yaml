# Deploys the folder infra/ of a git repository after each new commit. Flux's source-controller
# must be installed, and this namespace needs the label pulumi.com/flux-access=true. See
# "Reaching Flux's sources" in docs/guides/install.md.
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
