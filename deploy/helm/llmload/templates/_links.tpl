{{/* Takes .Values.prometheusRule and an alert's annotations, and points their links where the values say. */}}
{{- define "llmload.relink" -}}
{{- $values := first . }}{{ $annotations := last . | default dict }}
{{- with $values.statusUrl }}
  {{- $page := include "llmload.link" (list "statusUrl" .) | trimAll "/" }}
  {{- $scraped := `http://{{ . | first | label "instance" }}` }}
  {{- range $name, $text := $annotations }}{{ $_ := set $annotations $name (replace $scraped $page $text) }}{{ end }}
{{- end }}
{{- with $values.runbookUrl }}
  {{- $page := include "llmload.link" (list "runbookUrl" .) }}
  {{- with $annotations.runbook_url }}
    {{- $_ := set $annotations "runbook_url" (print $page (regexFind "#.*" .)) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Takes a value's name and its URL. Prometheus would run what is in braces as a template. */}}
{{- define "llmload.link" -}}
{{- $name := first . }}{{ $url := last . }}
{{- if not (regexMatch `^https?://[^\s/?#@]+([/?][^\s#]*)?$` $url) }}
{{- fail (printf "prometheusRule.%s must be a whole http or https URL, with no password and no #fragment" $name) }}
{{- else if and (eq $name "statusUrl") (contains "?" $url) }}
{{- fail "prometheusRule.statusUrl must have no ?query, since each alert adds its own" }}
{{- end }}
{{- $url | replace "{" "%7B" | replace "}" "%7D" }}
{{- end }}
