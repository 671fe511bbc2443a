# Lets workspaces in namespaces labelled pulumi.com/flux-access=true reach source-controller.
# It is apart from the rest because it goes into flux-system, which only Flux's users have.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - network-policy.yaml
