{{- if .Values.dashboards.enabled }}
{{- $name := printf "%s-dashboards" (include "llmload.name" .) }}
apiVersion: v1
kind: ConfigMap
{{ include "llmload.metadata" (list . (merge (dict "name" $name) .Values.dashboards)) }}
data:
  {{- (.Files.Glob "files/dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
