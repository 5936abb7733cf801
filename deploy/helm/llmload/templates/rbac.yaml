{{- if .Values.rbac.create }}
{{- $namespaces := dict }}
{{- range .Values.discovery }}
{{- $_ := set $namespaces (.namespace | default $.Release.Namespace) true }}
{{- end }}
{{- /* Releases of one name in two namespaces may both watch a third. */}}
{{- $name := printf "%s-%s" .Release.Namespace (include "llmload.name" .) }}
{{- range $namespace, $_ := $namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "llmload.metadata" (list $ (dict "name" $name "namespace" $namespace)) }}
rules:
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  # Prometheus's discovery reports no endpoint until it has listed these.
  - apiGroups: [""]
    resources: [pods, services]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "llmload.metadata" (list $ (dict "name" $name "namespace" $namespace)) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "llmload.name" $ | quote }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
