{{/* 52 characters leave room for the hash that a StatefulSet adds in its pods' labels. */}}
{{- define "llmload.name" -}}
{{- ternary .Release.Name (printf "%s-llmload" .Release.Name) (contains "llmload" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "llmload.image" -}}
{{- $missing := "image.repository is required: give the image's name, such as registry.example.com/llmload" }}
{{- required $missing .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "llmload.selector" -}}
app.kubernetes.io/name: llmload
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "llmload.labels" -}}
{{ include "llmload.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* Takes the root, and a dict with any of name, namespace, labels and annotations. */}}
{{- define "llmload.metadata" -}}
{{- $root := first . }}{{ $own := last . -}}
metadata:
  name: {{ $own.name | default (include "llmload.name" $root) | quote }}
  namespace: {{ $own.namespace | default $root.Release.Namespace | quote }}
  labels:
    {{- merge (dict) ($own.labels | default dict) (include "llmload.labels" $root | fromYaml) | toYaml | nindent 4 }}
  {{- with $own.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* Takes the root, an enabled value and a kind of the Prometheus Operator's. Empty means no. */}}
{{- define "llmload.wanted" -}}
{{- $enabled := index . 1 | toString }}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") ((first .).Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" (last .)))) }}yes{{ end }}
{{- end }}

{{/* One of Alertmanager's matchers, as the Operator writes it. */}}
{{- define "llmload.matcher" -}}
{name: {{ regexFind "^[a-z]+" . }}, matchType: {{ regexFind "[=!][=~]?" . | quote }}, value: {{ regexFind `".*"` . }}}
{{- end }}
