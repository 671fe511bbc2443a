apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: staging
resources:
  - ../../base
patches:
  - target: {kind: Stack}
    patch: |
      - {op: replace, path: /spec/stack, value: staging}
  - target: {kind: Stack, name: network}
    patch: |
      - {op: replace, path: /spec/config/domain, value: staging.internal}
      - {op: replace, path: /spec/config/range, value: 10.1.0.0/16}
