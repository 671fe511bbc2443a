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
      # Right for Flux as it installs by default. If you run it without its NetworkPolicies, turn
      # this off: it would then shut other namespaces out of source-controller.
      allowWorkspaces: true
