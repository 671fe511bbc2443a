# A Stack that follows a branch of a private git repository. It needs no Flux.
# The manager polls the branch, so it must be allowed to read the Secret. If it is not, the Stack's
# condition gives the command that allows it. See docs/stacks/sources.md.
apiVersion: v1
kind: Secret
metadata:
  name: git-credentials
stringData:
  token: replace-me
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: from-git
spec:
  stack: dev
  projectRepo: https://git.example.com/platform/infrastructure.git
  branch: main
  repoDir: infra/app
  shallow: true
  gitAuth:
    accessToken:
      type: Secret
      secret: {name: git-credentials, key: token}
