# Keeps the Program in hello.yaml deployed. The sandbox supplies a Pulumi backend and a passphrase.
# On a real cluster, set them with spec.backend and spec.envRefs.
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: hello
spec:
  stack: dev
  programRef:
    name: hello
  config:
    directory: /tmp/flumi-hello
  destroyOnFinalize: true
