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
    # If Flux has no policies of its own, this is the first to select the pod. So it must also let
    # in what those do: Flux's other controllers, and scrapers.
    - from:
        - podSelector: {}
    - ports:
        - port: http-prom
      from:
        - namespaceSelector: {}
{{- end }}
