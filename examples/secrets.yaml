# The Stack reads a password from a Secret, so that it is not in the Program, and writes its outputs
# to another Secret. First create the input Secret, and allow the manager to write Secrets here:
#   kubectl create secret generic database --from-literal=passphrase=... --from-literal=password=...
#   kubectl create rolebinding flumi-output-secrets --clusterrole=flumi-output-secrets --serviceaccount=flumi-system:flumi
# If you installed the chart with watchNamespace, skip the second command and set rbac.outputSecrets.
apiVersion: pulumi.com/v1
kind: Program
metadata:
  name: database
program:
  config:
    password:
      type: string
      secret: true
  outputs:
    host: db.example.com
    url: postgres://app:${password}@db.example.com/app
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: database
spec:
  stack: dev
  programRef:
    name: database
  envRefs:
    PULUMI_CONFIG_PASSPHRASE:
      type: Secret
      secret: {name: database, key: passphrase}
  secretsRef:
    password:
      type: Secret
      secret: {name: database, key: password}
  writeOutputsToSecret:
    name: database-outputs
  destroyOnFinalize: true
