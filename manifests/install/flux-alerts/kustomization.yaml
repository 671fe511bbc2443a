# Lets notification-controller in flux-system read Programs and Stacks, for an Alert with matchLabels.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
