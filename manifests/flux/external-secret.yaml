# Stacks read Secrets in their own namespace only. Copy this one to each that needs the token.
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
