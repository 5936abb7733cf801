{{/*
Takes the root, a name and a receiver. An AlertmanagerConfig can bring no file of templates, so each field that
calls one of llmload's gets their definitions too.
*/}}
{{- define "llmload.receiver" -}}
{{- $definitions := (first .).Files.Get "files/llmload.tmpl" }}
{{- $receiver := last . | default dict | deepCopy }}
{{- $title := `{{ template "llmload.title" . }}` }}
{{- $text := `{{ template "llmload.text" . }}` }}
{{- $defaults := dict
  "slackConfigs" (dict "title" $title "fallback" $title "text" $text)
  "msteamsConfigs" (dict "title" $title "text" $text)
  "discordConfigs" (dict "title" $title "message" $text)
  "opsgenieConfigs" (dict "message" $title "description" $text)
  "pagerdutyConfigs" (dict "description" $title "details" (list (dict "key" "firing" "value" $text))) }}
{{- range $kind, $fields := $defaults }}
  {{- range get $receiver $kind | default list }}{{ $_ := merge . $fields }}{{ end }}
{{- end }}
{{- $_ := set $receiver "name" (index . 1) }}
{{- /* A JSON string, split before its first call. */}}
{{- $call := `(:"(?:[^"\\]|\\.)*?)(\{\{-? *template \\"llmload\.(?:[^"\\]|\\.)*")` }}
{{- $quoted := $definitions | trim | toJson | trimAll `"` }}
{{- regexReplaceAll $call (toJson $receiver) "${1}<definitions>${2}" | replace "<definitions>" $quoted }}
{{- end }}
