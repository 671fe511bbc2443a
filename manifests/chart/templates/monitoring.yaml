{{- $name := include "flumi.name" . -}}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "flumi.metadata" (list . $name .Release.Namespace) }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "flumi.labels" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # Keep the namespace label of the per-Stack gauges. It is the Stack's, not the manager's.
      honorLabels: true
{{- end }}
{{- if .Values.alerts.enabled }}
{{- $job := printf "job=%q" $name }}
{{- $ours := printf "%s,namespace=%q" $job .Release.Namespace }}
{{- $stacks := ternary $job (printf "%s,namespace=%q" $job .Values.watchNamespace) (empty .Values.watchNamespace) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "flumi.metadata" (list . $name .Release.Namespace) }}
    {{- with .Values.alerts.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: flumi
      rules:
        - alert: FlumiHasNoLeader
          expr: absent(leader_election_master_status{ {{- $ours -}} } == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No flumi replica is the leader, so no Program is published and no Stack is deployed.
        - alert: FlumiDownloadsFail
          expr: sum(rate(flumi_fileserver_requests_total{ {{- $ours }},code=~"5.."}[5m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: flumi's file server keeps answering with errors.
        - alert: FlumiReconcilesFail
          expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{ {{- $ours -}} }[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "flumi's {{ $labels.controller }} keeps failing. Read the leader's log." }}
        {{- if .Values.stacks }}
        - alert: FlumiStackFailing
          expr: max by (namespace, name) (stacks_failing{ {{- $stacks -}} }) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "Stack {{ $labels.namespace }}/{{ $labels.name }} is failing." }}
        - alert: FlumiStackStuck
          expr: max by (namespace, name) (stacks_reconciling{ {{- $stacks -}} }) == 1
          for: 2h
          labels: {severity: warning}
          annotations:
            summary: {{ "Stack {{ $labels.namespace }}/{{ $labels.name }} has been reconciling for two hours." }}
        - alert: FlumiStackDrifted
          expr: max by (namespace, name) (flumi_stack_drifted_resources{ {{- $stacks -}} }) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ "Resources of Stack {{ $labels.namespace }}/{{ $labels.name }} have drifted." }}
        {{- end }}
{{- end }}
