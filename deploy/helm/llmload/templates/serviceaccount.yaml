apiVersion: v1
kind: ServiceAccount
{{ include "llmload.metadata" (list . .Values.serviceAccount) }}
automountServiceAccountToken: false
