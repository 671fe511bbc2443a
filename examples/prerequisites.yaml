# The Stack app runs after the Stack network, and reads its output. If you delete both together,
# app is destroyed first.
# On file and object-store backends, the organization is always named "organization". With Pulumi
# Cloud, put your own organization in the StackReference's name.
apiVersion: pulumi.com/v1
kind: Program
metadata:
  name: network
program:
  outputs:
    range: 10.0.0.0/16
---
apiVersion: pulumi.com/v1
kind: Program
metadata:
  name: app
program:
  resources:
    network:
      type: pulumi:pulumi:StackReference
      properties:
        name: organization/network/${pulumi.stack}
  outputs:
    allowed: ${network.outputs["range"]}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: network
spec:
  stack: dev
  programRef:
    name: network
  destroyOnFinalize: true
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: app
spec:
  stack: dev
  programRef:
    name: app
  prerequisites:
    - name: network
  destroyOnFinalize: true
