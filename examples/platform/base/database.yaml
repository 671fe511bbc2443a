# The database reads two plain outputs of the network. Its output `url` is secret, because it
# contains the password.
apiVersion: pulumi.com/v1
kind: Program
metadata:
  name: database
program:
  config:
    domain: {type: string}
    allowedRange: {type: string}
    password: {type: string, secret: true}
  variables:
    host: db.${domain}
  resources:
    server:
      type: localfile:index:File
      properties:
        path: /tmp/flumi-platform/${pulumi.stack}/database.conf
        content: |
          host = ${host}
          allow = ${allowedRange}
  outputs:
    host: ${host}
    url: postgres://app:${password}@${host}/app
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: database
spec:
  stack: dev
  programRef: {name: database}
  configFrom:
    domain: {stack: network, output: domain}
    allowedRange: {stack: network, output: range}
  secretsRef:
    password:
      type: Secret
      secret: {name: database, key: password}
  # Another Stack can read a secret output only from this Secret.
  writeOutputsToSecret: {name: database-outputs}
  destroyOnFinalize: true
