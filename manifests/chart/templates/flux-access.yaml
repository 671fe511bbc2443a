{{- if .Values.flux.allowWorkspaces -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "flumi.metadata" (list . (printf "%s-workspaces" (include "flumi.wideName" .)) .Values.flux.namespace) }}
spec:
  podSelector:
    matchLabels:
      app: source-controller
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: http
      from:
        - namespaceSelector:
            matchLabels:
              pulumi.com/flux-access: "true"
          podSelector:
            matchLabels:
              {{- include "flumi.workspaceLabels" . | nindent 14 }}
    # If Flux has no NetworkPolicies, this is the only policy that selects source-controller. So it
    # must also allow what Flux's policies allow: Flux's other controllers, and metrics scrapers.
    - from:
        - podSelector: {}
    - ports:
        - port: http-prom
      from:
        - namespaceSelector: {}
{{- end }}
