# For the manager and for workspace pods. None is published: build and push your own.
image:
  repository: flumi
  tag: "" # Default: the chart's appVersion.
  digest: "" # sha256:..., which wins over the tag.
  pullPolicy: IfNotPresent
# For the manager and the check. Workspace pods use those of their own service account.
imagePullSecrets: []

replicas: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: [] # Default: on different nodes where possible.
priorityClassName: ""
podLabels: {}
podAnnotations: {}
# With more than one replica, at most one may be evicted at a time.
disruptionBudget: true
# Default: the release's name, with -flumi added unless it has that word.
fullnameOverride: ""

# Handle only this namespace, with Roles instead of ClusterRoles.
watchNamespace: ""
# False runs the Program controller alone, with no right to Stacks, pods or Secrets.
stacks: true
# Serve digest URLs only.
privateArtifacts: true
# Keep a Flux ExternalArtifact for each Program.
externalArtifacts: false
# The address in artifacts' URLs. Default: the Service's, without a cluster domain.
advertisedAddress: ""
extraArgs: []
extraEnv: []

crds:
  install: true # They are upgraded with the release, and outlast it.

rbac:
  # Add Programs and Stacks to the view, edit and admin roles.
  aggregate: true
  # Let writeOutputsToSecret work in every namespace that is handled. Otherwise bind the role
  # flumi-output-secrets where it is wanted.
  outputSecrets: false
  # For sources that are not Flux's own: list and watch.
  extraRules: []

networkPolicy:
  enabled: true
  # Peers that may download artifacts, besides workspace pods and the check.
  artifactsFrom: []
  # Peers that may scrape metrics.
  metricsFrom:
    - namespaceSelector: {}

flux:
  namespace: flux-system
  # Add a NetworkPolicy there, for workspaces in namespaces labelled pulumi.com/flux-access=true.
  allowWorkspaces: false

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}

# `flumi check`. Each of these two has a service account that may create Programs and Stacks.
check:
  helmTest: true
  schedule: "" # For a CronJob.
  backend: https://api.pulumi.com
  organization: ""
  # For Pulumi Cloud: a Secret with the key accessToken.
  accessTokenSecret: pulumi-access-token
  # For another backend: Secrets whose keys become variables, in the check and in its workspace.
  envSecrets: []
  serviceAccountAnnotations: {} # For workload identity.
  stackSpec: {} # Merged over the Stack's spec.
  # For a file:// backend: a claim that both pods mount at /state.
  stateClaim: ""
  timeoutSeconds: 240
