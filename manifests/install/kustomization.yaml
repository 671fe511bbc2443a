# kubectl apply --server-side -k manifests/install
# To uninstall, delete manifests/install/manager and never this: the CRDs hold your Stacks.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - key-policies
  - namespace.yaml
  - manager
