# A JSON patch for Flux's CRD receivers.notification.toolkit.fluxcd.io. It lets a Receiver name
# Stacks. See docs/guides/deploy-on-push.md.
- op: test
  path: /spec/versions/0/name
  value: v1
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/resources/items/properties/kind/enum/-
  value: Stack
