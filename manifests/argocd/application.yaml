# Installs the chart from your own copy of this repository. Annotations on the CRDs tell Argo CD to
# apply them first, in sync wave -1, and never to prune or delete them.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: flumi
  namespace: argocd
  annotations:
    # In an app of apps, sync flumi before the applications that contain Programs and Stacks.
    argocd.argoproj.io/sync-wave: "-1"
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/flumi.git
    targetRevision: main
    path: manifests/chart
    helm:
      valuesObject:
        image:
          repository: registry.example.com/flumi
  destination:
    server: https://kubernetes.default.svc
    namespace: flumi-system
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    managedNamespaceMetadata:
      labels:
        pod-security.kubernetes.io/enforce: restricted
    syncOptions:
      - CreateNamespace=true
      - ServerSideApply=true
