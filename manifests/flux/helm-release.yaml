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
      allowWorkspaces: true
