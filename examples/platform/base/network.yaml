# The network depends on nothing. Each overlay gives it a domain and an address range.
apiVersion: pulumi.com/v1
kind: Program
metadata:
  name: network
program:
  config:
    domain: {type: string}
    range: {type: string}
  resources:
    network:
      type: localfile:index:File
      properties:
        path: /tmp/flumi-platform/${pulumi.stack}/network.conf
        content: |
          domain = ${domain}
          range = ${range}
  outputs:
    domain: ${domain}
    range: ${range}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: network
spec:
  stack: dev
  programRef: {name: network}
  config:
    domain: dev.internal
    range: 10.0.0.0/16
  destroyOnFinalize: true
