apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: flumi
spec:
  interval: 30m
  chart:
    spec:
      chart: flumi
      version: "0.1.0"
      sourceRef:
        kind: HelmRepository
        name: flumi
  install:
    remediation:
      retries: 3
  upgrade:
    remediation:
      retries: 3
  driftDetection:
    mode: enabled
  values:
    image:
      repository: registry.example.com/flumi
    flux:
      # Lets workspace pods through the NetworkPolicies that Flux installs by default. If your Flux
      # has no NetworkPolicies, turn this off, or it blocks other namespaces from source-controller.
      allowWorkspaces: true
