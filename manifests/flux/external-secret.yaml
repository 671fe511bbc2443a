# A Stack can use Secrets only from its own namespace. Copy this ExternalSecret to each namespace
# that needs the Pulumi Cloud token.
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: pulumi-access-token
spec:
  refreshInterval: 1h
  secretStoreRef:
    kind: ClusterSecretStore
    name: default
  target:
    name: pulumi-access-token
    creationPolicy: Owner
  data:
    - secretKey: accessToken
      remoteRef:
        key: pulumi/access-token
