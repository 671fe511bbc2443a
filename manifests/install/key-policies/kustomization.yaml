# The admission policies, which need Kubernetes 1.30 or later.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - policies.yaml # Makes kubectl warn of an unknown key in a Program or a Stack.
  - signatures.yaml # Refuses an approval, a rejection or a rollback in another user's name.
