{{- if include "llmload.wanted" (list . .Values.prometheusRule.enabled "PrometheusRule") }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "llmload.metadata" (list . .Values.prometheusRule) }}
{{- $spec := .Values.prometheusRule.rules | default (.Files.Get "files/llmload.rules.yml") | fromYaml }}
{{- range $spec.groups }}{{ range .rules }}{{ if .alert }}
{{- /* The Operator routes an alert only within the namespace that this label names. */}}
{{- $_ := set . "labels" (merge (.labels | default dict) (dict "namespace" $.Release.Namespace)) }}
{{- if hasPrefix "LLMLoad" .alert }}{{ include "llmload.relink" (list $.Values.prometheusRule .annotations) }}{{ end }}
{{- end }}{{ end }}{{ end }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
