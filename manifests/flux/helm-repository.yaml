apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: flumi
spec:
  type: oci
  url: oci://registry.example.com/charts
  interval: 1h
