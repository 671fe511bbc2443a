{{- if .Values.networkPolicy.enabled -}}
{{- $name := include "flumi.name" . -}}
{{- $handled := dict -}}
{{- with .Values.watchNamespace }}
{{- $handled = dict "matchLabels" (dict "kubernetes.io/metadata.name" .) }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "flumi.metadata" (list . $name .Release.Namespace) }}
spec:
  podSelector:
    matchLabels:
      {{- include "flumi.managerLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: artifacts
      from:
        - namespaceSelector: {{ toJson $handled }}
          podSelector:
            matchLabels:
              {{- include "flumi.workspaceLabels" . | nindent 14 }}
        {{- if not .Values.stacks }}
        - namespaceSelector: {{ toJson $handled }}
          podSelector:
            matchLabels:
              {{- include "flumi.labels" . | nindent 14 }}
              app.kubernetes.io/component: check
        {{- end }}
        {{- if .Values.externalArtifacts }}
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ .Values.flux.namespace | quote }}
        {{- end }}
        {{- with .Values.networkPolicy.artifactsFrom }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    {{- with .Values.networkPolicy.metricsFrom }}
    - ports:
        - port: metrics
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
{{- if .Values.stacks }}
---
# Lets only the manager connect to workspace pods. Copy it to every other namespace that has Stacks.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "flumi.metadata" (list . (printf "%s-workspaces" (include "flumi.wideName" .)) (.Values.watchNamespace | default .Release.Namespace)) }}
spec:
  podSelector:
    matchLabels:
      {{- include "flumi.workspaceLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 50051
      from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              {{- include "flumi.managerLabels" . | nindent 14 }}
{{- end }}
{{- end }}
