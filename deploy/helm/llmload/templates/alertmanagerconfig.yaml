{{- if .Values.alertmanagerConfig.receiver }}
{{- fail "alertmanagerConfig.receiver is now two values: set alertmanagerConfig.pages, .tickets or both" }}
{{- end }}
{{- with .Values.alertmanagerConfig }}{{ if or .pages .tickets }}
{{- $config := $.Files.Get "files/alertmanager.yml" | fromYaml }}
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
{{ include "llmload.metadata" (list $ $.Values.alertmanagerConfig) }}
spec:
  route:
    receiver: {{ $config.route.receiver }}
    matchers: [{name: alertname, matchType: "=~", value: LLMLoad.*}]
    groupBy: {{ toJson $config.route.group_by }}
    groupWait: {{ $config.route.group_wait }}
    groupInterval: {{ $config.route.group_interval }}
    routes:
      {{- range $config.route.routes }}
      - receiver: {{ .receiver }}
        {{- if .group_by }}
        groupBy: {{ toJson .group_by }}
        groupWait: {{ .group_wait }}
        {{- end }}
        matchers:
          {{- range .matchers }}
          - {{ include "llmload.matcher" . }}
          {{- end }}
      {{- end }}
  receivers:
    - {{ include "llmload.receiver" (list $ "llmload-page" .pages) }}
    - {{ include "llmload.receiver" (list $ "llmload-ticket" .tickets) }}
    - {name: llmload-nobody}
  inhibitRules:
    {{- range $config.inhibit_rules }}
    - equal: {{ .equal | default list | toJson }}
      {{- range $key, $matchers := dict "sourceMatch" .source_matchers "targetMatch" .target_matchers }}
      {{ $key }}:
        {{- range $matchers }}
        - {{ include "llmload.matcher" . }}
        {{- end }}
      {{- end }}
    {{- end }}
{{- end }}{{ end }}
