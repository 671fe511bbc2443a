# A JSON patch for Flux's CRD alerts.notification.toolkit.fluxcd.io. It lets an Alert name Stacks and
# Programs. If your Flux still serves v1beta2, replace /versions/0 with the index of v1beta3.
- op: test
  path: /spec/versions/0/name
  value: v1beta3
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/eventSources/items/properties/kind/enum/-
  value: Stack
- op: add
  path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/eventSources/items/properties/kind/enum/-
  value: Program
