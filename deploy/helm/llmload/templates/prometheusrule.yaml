{{- if include "llmload.wanted" (list . .Values.prometheusRule.enabled "PrometheusRule") }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "llmload.metadata" (list . .Values.prometheusRule) }}
spec:
  {{- .Values.prometheusRule.rules | default (.Files.Get "files/llmload.rules.yml") | nindent 2 }}
{{- end }}
