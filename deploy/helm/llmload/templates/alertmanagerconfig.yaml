{{- with .Values.alertmanagerConfig.receiver }}
{{- $config := $.Files.Get "files/alertmanager.yml" | fromYaml }}
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
{{ include "llmload.metadata" (list $ $.Values.alertmanagerConfig) }}
spec:
  route:
    receiver: llmload
    matchers: [{name: alertname, matchType: "=~", value: LLMLoad.*}]
    groupBy: {{ toJson $config.route.group_by }}
    groupWait: {{ $config.route.group_wait }}
    groupInterval: {{ $config.route.group_interval }}
    routes:
      {{- range $config.route.routes }}
      - groupBy: {{ toJson .group_by }}
        groupWait: {{ .group_wait }}
        matchers:
          {{- range .matchers }}
          - {{ include "llmload.matcher" . }}
          {{- end }}
      {{- end }}
  receivers:
    - {{ merge (dict "name" "llmload") . | toJson }}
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
{{- end }}
