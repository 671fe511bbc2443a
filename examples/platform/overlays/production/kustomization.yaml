apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: production
resources:
  - ../../base
patches:
  # In production, resources outlive their Stack, and deleting or replacing one needs approval.
  - target: {kind: Stack}
    patch: |
      - {op: replace, path: /spec/stack, value: production}
      - {op: replace, path: /spec/destroyOnFinalize, value: false}
      - {op: add, path: /spec/approval, value: Destructive}
  - target: {kind: Stack, name: network}
    patch: |
      - {op: replace, path: /spec/config/domain, value: production.internal}
      - {op: replace, path: /spec/config/range, value: 10.2.0.0/16}
  - target: {kind: Stack, name: application}
    patch: |
      - {op: replace, path: /spec/config/replicas, value: 3}
