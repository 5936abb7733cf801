{{- if include "llmload.wanted" (list . .Values.serviceMonitor.enabled "ServiceMonitor") }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "llmload.metadata" (list . .Values.serviceMonitor) }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "llmload.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
  {{- with .Values.serviceMonitor.extraSpec }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
