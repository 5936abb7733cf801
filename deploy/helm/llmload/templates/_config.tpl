{{/* The config file: .Values.config, with a discovery block for each target that .Values.discovery names. */}}
{{- define "llmload.config" -}}
{{- $config := deepCopy .Values.config }}
{{- if not $config.targets }}
{{- fail "config.targets is empty: give at least one target a name and a url" }}
{{- end }}
{{- $targets := dict }}
{{- range $config.targets }}
{{- $_ := set $targets .name . }}
{{- end }}
{{- range $name, $service := .Values.discovery }}
{{- $target := get $targets $name }}
{{- if not $target }}
{{- fail (printf "discovery.%s: config.targets has no target of that name" $name) }}
{{- else if $target.discovery }}
{{- fail (printf "discovery.%s: that target has a discovery block of its own in config.targets" $name) }}
{{- end }}
{{- $_ := set $target "discovery" (include "llmload.discovery" (list $ $service) | fromYaml) }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{- define "llmload.discovery" -}}
{{- $root := first . }}{{ $service := last . -}}
kubernetes_sd_configs:
  - role: endpointslice
    namespaces:
      names: [{{ $service.namespace | default $root.Release.Namespace | quote }}]
    selectors:
      - {role: endpointslice, label: "kubernetes.io/service-name={{ $service.service }}"}
      - {role: service, field: "metadata.name={{ $service.service }}"}
relabel_configs:
  - action: keep
    source_labels: [__meta_kubernetes_endpointslice_port_name, __meta_kubernetes_endpointslice_address_type]
    regex: "{{ $service.port }};{{ $service.addressType | default "IPv4" }}"
  {{- /* An endpoint with no conditions counts as ready. */}}
  - action: drop
    source_labels: [__meta_kubernetes_endpointslice_endpoint_conditions_ready]
    regex: "false"
  - action: drop
    source_labels: [__meta_kubernetes_endpointslice_endpoint_conditions_terminating]
    regex: "true"
  - source_labels: [__meta_kubernetes_endpointslice_address_target_name]
    target_label: replica
  {{- with $service.relabelConfigs }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
