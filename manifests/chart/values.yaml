# The image of the manager and of workspace pods. No image is published, so build and push your own.
image:
  repository: flumi
  tag: "" # Default: the chart's appVersion.
  digest: "" # sha256:... If set, it is used instead of the tag.
  pullPolicy: IfNotPresent
# Pull secrets for the manager and for `flumi check`. For workspace pods, see `workspaces`.
imagePullSecrets: []
# Leave the user and group ids of all pods to the cluster, as OpenShift requires.
assignedUserIds: false

# Defaults for every workspace pod. A Stack's own template wins, and a change here starts no run.
# The keys are resources, imagePullSecrets, nodeSelector, tolerations, priorityClassName, labels,
# annotations, env and images. `images` maps a toolchain, such as nodejs, or `default` to an image.
workspaces: {}

# Policy packs that every Stack runs, and that none can turn off. Each has a `path` in the workspace
# pod's image, which is `workspaces.images.default`, and may have a `config`.
policyPacks: []

# The records of runs. `runsKept` is how many each Stack keeps of the runs that have changed
# something (default: 20). `destroyRecordRetention` is how long the record of a destroy is kept
# (default: 720h).
history: {}

# What the manager and workspace pods trust, besides the keys known_hosts and ca.crt in a Stack's
# own git Secret.
git:
  # The public keys of SSH hosts, in the format of a known_hosts file.
  knownHosts: ""
  # The certificates of private CAs, in PEM format.
  caBundle: ""

# Settings for the manager's pods. nodeSelector and tolerations also apply to `flumi check`.
replicas: 2
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: [] # Default: spread the replicas over nodes where possible.
priorityClassName: ""
podLabels: {}
podAnnotations: {}
# Create a PodDisruptionBudget that lets only one replica be evicted at a time. It is created only
# if there is more than one replica.
disruptionBudget: true
# The base name of the chart's objects. Default: the release's name, with -flumi added unless the
# name already contains "flumi".
fullnameOverride: ""

# Handle only this namespace, using Roles instead of ClusterRoles. Default: all namespaces.
watchNamespace: ""
# Run the Stack controller. If false, only the Program controller runs, and the manager gets no
# permissions on Stacks, pods or Secrets.
stacks: true
# Start a run when a Secret or ConfigMap that a Stack uses changes, if it has the label
# reconcile.fluxcd.io/watch=Enabled. The manager asks only for metadata, but the role that this adds
# would let it read every Secret in the namespaces that it handles.
watchConfigs: false
# Serve an artifact only at the URL that contains its digest, and not by the Program's name alone.
privateArtifacts: true
# A port on each replica's loopback address that serves Programs by name, for kubectl port-forward.
# 0 turns it off.
debugPort: 9091
# Create a Flux ExternalArtifact for each Program, so that Flux can use Programs as sources.
externalArtifacts: false
# The address in artifact URLs. Default: the manager's Service, as NAME.NAMESPACE.svc.
advertisedAddress: ""
# More command-line arguments and environment variables for the manager.
extraArgs: []
extraEnv: []

crds:
  # Install the CRDs, and upgrade them with the release. Uninstalling the release keeps them.
  # On Kubernetes 1.30 or later, also install the admission policy that verifies approvers' names.
  install: true
  # What the API server does when a Program or a Stack is applied with an unknown key: Warn, Deny
  # or Ignore. This needs `install`, and Kubernetes 1.30 or later.
  unknownKeys: Warn

rbac:
  # Add permissions on Programs and Stacks to the default view, edit and admin roles.
  aggregate: true
  # Allow writeOutputsToSecret in every namespace that the manager handles. If false, bind the role
  # flumi-output-secrets to the manager in each namespace that needs it.
  outputSecrets: false
  # Let the manager read Secrets in every namespace that it handles, to poll private repositories.
  # If false, bind the role flumi-git-secrets to the manager in each namespace that needs it.
  gitSecrets: false
  # More RBAC rules for the manager. If a fluxSource names a kind that is not one of Flux's own,
  # grant list and watch on that kind here.
  extraRules: []

networkPolicy:
  # Create NetworkPolicies that limit incoming connections to the manager and to workspace pods.
  enabled: true
  # NetworkPolicy peers that may download artifacts, besides workspace pods and `flumi check`.
  artifactsFrom: []
  # NetworkPolicy peers that may scrape metrics. Default: every namespace.
  metricsFrom:
    - namespaceSelector: {}

flux:
  # The namespace where Flux is installed.
  namespace: flux-system
  # Add a NetworkPolicy to Flux's namespace that lets workspace pods reach source-controller, if
  # their namespace has the label pulumi.com/flux-access=true. Leave this off if Flux has no
  # NetworkPolicies: it would then block all other namespaces.
  allowWorkspaces: false
  # Send results, waiting plans and drift to notification-controller in Flux's namespace. Without
  # watchNamespace, also let it read Programs and Stacks, which an Alert with matchLabels needs.
  sendAlerts: false
  # Let notification-controller watch and patch all Stacks, so that a Receiver can have them poll
  # git. From Kubernetes 1.30, an admission policy limits it to that. Not with watchNamespace.
  allowReceivers: false
  # Let a Stack's fluxSource name a source in another namespace. Anyone who may create a Stack can
  # then read every source and Program in the cluster.
  crossNamespaceSources: false

# A ServiceMonitor, and a PrometheusRule with alerts. Both need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}
# A ConfigMap with a Grafana dashboard.
dashboard:
  enabled: false
  # The labels by which Grafana's sidecar finds it. Default: grafana_dashboard: "1".
  labels: {}

# `flumi check` tests the installation by deploying and removing a stack. It can run as a Helm test
# and as a CronJob. Each gets a service account that may create Programs and Stacks.
check:
  # Run the check on `helm test`.
  helmTest: true
  # Run the check as a CronJob on this cron schedule. Default: no CronJob.
  schedule: ""
  # The URL of the Pulumi backend that the check uses.
  backend: https://api.pulumi.com
  # The Pulumi Cloud organization. Default: that of the access token.
  organization: ""
  # For Pulumi Cloud: the name of a Secret that has the token in its key accessToken.
  accessTokenSecret: pulumi-access-token
  # For other backends: names of Secrets whose keys become environment variables, both in the
  # check's pod and in its workspace pod.
  envSecrets: []
  # Annotations for the check's service accounts, for example for workload identity.
  serviceAccountAnnotations: {}
  # Fields to merge over the spec of the Stack that the check creates.
  stackSpec: {}
  # To use a file:// backend instead: the name of a PersistentVolumeClaim. The check's pod and its
  # workspace pod both mount it at /state.
  stateClaim: ""
  # Requests and limits for the check's own pod. A quota on limits.cpu needs that limit here.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  # Time limit for the check, and again for its cleanup.
  timeoutSeconds: 240
