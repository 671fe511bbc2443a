# Runs `flumi check` every hour, against Pulumi Cloud with the Secret pulumi-access-token.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - tester.yaml
