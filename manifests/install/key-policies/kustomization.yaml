# Makes kubectl warn of an unknown key in a Program or a Stack. It needs Kubernetes 1.30 or later.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policies.yaml
