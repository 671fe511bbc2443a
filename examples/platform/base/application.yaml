# The application reads a plain output of the network, and a secret output of the database.
apiVersion: pulumi.com/v1
kind: Program
metadata:
  name: application
program:
  config:
    domain: {type: string}
    databaseUrl: {type: string, secret: true}
    replicas: {type: integer}
  variables:
    address: https://app.${domain}
  resources:
    service:
      type: localfile:index:File
      properties:
        path: /tmp/flumi-platform/${pulumi.stack}/application.conf
        content: |
          address = ${address}
          replicas = ${replicas}
          database = ${databaseUrl}
  outputs:
    address: ${address}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: application
spec:
  stack: dev
  programRef: {name: application}
  config:
    replicas: 1
  configFrom:
    domain: {stack: network, output: domain}
    databaseUrl: {stack: database, output: url}
  destroyOnFinalize: true
