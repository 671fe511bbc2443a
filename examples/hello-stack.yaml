# Keeps the Program in hello.yaml deployed. The sandbox supplies a backend and a passphrase;
# elsewhere, set spec.backend and spec.envRefs.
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
