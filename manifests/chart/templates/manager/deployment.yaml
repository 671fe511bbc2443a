{{- $name := include "flumi.name" . -}}
apiVersion: apps/v1
kind: Deployment
{{ include "flumi.metadata" (list . $name .Release.Namespace) }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "flumi.managerLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "flumi.managerLabels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      # Covers 5 s for the Service to stop routing to this pod, and 20 s for downloads to finish.
      terminationGracePeriodSeconds: 35
      {{- include "flumi.podSettings" . | nindent 6 }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "flumi.managerLabels" . | nindent 14 }}
        {{- end }}
      containers:
        - name: manager
          {{- include "flumi.containerSettings" . | nindent 10 }}
          command: [flumi, manager]
          args:
            - --leader-elect
            - --metrics-bind-address=:8383
            - {{ printf "--program-fs-adv-addr=%s" (.Values.advertisedAddress | default (printf "%s.$(POD_NAMESPACE).svc" $name)) | quote }}
            {{- with .Values.watchNamespace }}
            - --namespace={{ . }}
            # Use one Lease for each watched namespace, so that their managers do not block each other.
            - --leader-election-id={{ . }}.operator.pulumi.com
            {{- end }}
            {{- if not .Values.stacks }}
            - --controllers=program
            {{- end }}
            {{- if .Values.privateArtifacts }}
            - --private-artifacts
            {{- end }}
            {{- /* With --reuse-values, a release from before this value existed lacks it. */}}
            {{- with ternary .Values.debugPort 9091 (hasKey .Values "debugPort") }}
            - --program-fs-debug-addr=127.0.0.1:{{ int . }}
            {{- end }}
            {{- with .Values.workspaces }}
            - {{ printf "--workspace-defaults=%s" (toJson .) | replace "$" "$$" | quote }}
            {{- end }}
            {{- with .Values.policyPacks }}
            - {{ printf "--policy-packs=%s" (toJson .) | replace "$" "$$" | quote }}
            {{- end }}
            {{- with (.Values.history).runsKept }}
            - --runs-kept={{ int . }}
            {{- end }}
            {{- with (.Values.history).destroyRecordRetention }}
            - --destroy-record-retention={{ . }}
            {{- end }}
            {{- if .Values.assignedUserIds }}
            - --assigned-user-ids
            {{- end }}
            {{- if .Values.watchConfigs }}
            - --watch-configs
            {{- end }}
            {{- if .Values.externalArtifacts }}
            - --publish-external-artifacts
            {{- end }}
            {{- if .Values.flux.sendAlerts }}
            - --events-addr=http://notification-controller.{{ .Values.flux.namespace }}.svc/
            {{- end }}
            {{- if .Values.flux.crossNamespaceSources }}
            - --allow-cross-namespace-sources
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          env:
            - name: AGENT_IMAGE
              value: {{ include "flumi.image" . | quote }}
            - name: AGENT_IMAGE_PULL_POLICY
              value: {{ .Values.image.pullPolicy }}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: POD_SA_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.serviceAccountName}
            {{- if .Values.stacks }}
            - name: FLUMI_GIT_SECRETS_ROLE
              value: {{ ternary "ClusterRole" "Role" (empty .Values.watchNamespace) }}/{{ include "flumi.wideName" . }}-git-secrets
            {{- end }}
            {{- with (.Values.git).knownHosts }}
            - name: FLUMI_GIT_KNOWN_HOSTS
              value: {{ quote . }}
            {{- end }}
            {{- with (.Values.git).caBundle }}
            - name: FLUMI_GIT_CA_BUNDLE
              value: {{ quote . }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: artifacts, containerPort: 9090}
            - {name: metrics, containerPort: 8383}
            - {name: probes, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
{{- if and .Values.disruptionBudget (gt (int .Values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "flumi.metadata" (list . $name .Release.Namespace) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "flumi.managerLabels" . | nindent 6 }}
{{- end }}
