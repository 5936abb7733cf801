apiVersion: v1
kind: ConfigMap
{{ include "llmload.metadata" (list . dict) }}
data:
  llmload.yml: |
    {{- include "llmload.config" . | nindent 4 }}
