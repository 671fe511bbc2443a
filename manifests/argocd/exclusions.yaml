# Keeps the records of runs out of Argo CD's resource tree and its cache. Add this entry to the list
# resource.exclusions in the ConfigMap argocd-cm. A patch would replace the entries that it has.
- apiGroups: [pulumi.com]
  kinds: [StackRun]
  clusters: ["*"]
