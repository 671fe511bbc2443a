# Lets notification-controller in flux-system annotate Stacks, so that a Receiver can name them.
# This needs Kubernetes 1.30. See docs/guides/deploy-on-push.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
