package alerts

// phrases are the parts of annotations that several alerts share. Prometheus quotes the label values in a
// phrase's query when the alert fires.
var phrases = map[string]string{
	"server":  `{{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }}`,
	"process": `llmload{{ with $labels.instance }} at {{ . }}{{ end }}`,

	"phase": `
		{{ if eq $labels.phase "decode" }}A decode step{{ else if eq $labels.phase "prefill" }}Prefill{{
		else if eq $labels.phase "acceptance" }}Fewer drafted tokens are accepted, so a token{{
		else if eq $labels.phase "network" }}The way to the engine{{ else }}{{ $labels.metric | toUpper }}{{ end }}`,

	// The target's page on a process that probes it, which has its kept requests.
	"link": `
		<<if .StatusURL>> See <<.StatusURL>>/?target={{ $labels.target | urlquery }}
		<<- else ->>
		{{ with or
		(printf "llmload_requests_in_flight{target=%q,replica=%q<<.KeptMatchers>>,instance!=\"\"}"
		  $labels.target $labels.replica<<.KeptValues>> | query)
		(printf "llmload_target_replicas{target=%q<<.KeptMatchers>>,instance!=\"\"}"
		  $labels.target<<.KeptValues>> | query) }}
		See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}
		<<- end>>`,

	"hop": `
		{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not
		show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends:
		{{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the
		backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is
		not known, since too little is known of {{ $labels.backends }}.{{ end }}`,

	// What changed on the alert's replica, or on any if it names none. Each part tells of one change at most.
	"changes": `
		{{ $all := printf "target=%q<<.KeptMatchers>>" $labels.target<<.KeptValues>> }}{{ $own := $all }}
		{{- with $labels.replica }}{{ $own = printf "%s,replica=%q" $all . }}{{ end }}
		<<- template "new start time" .>>
		<<- template "new version" .>>
		<<- template "new system_fingerprint" .>>
		<<- template "new labels" .>>`,

	// A replica that replaces another has only one start time.
	"new start time": `
		{{ with printf "topk(1, llmload_server_start_time_seconds{%[1]s} and (
		changes(llmload_server_start_time_seconds{%[1]s}[<<duration "2h">>]) > 0
		or llmload_server_start_time_seconds{%[1]s} > time() - <<seconds "2h">>
		and on (target) llmload_server_start_time_seconds{%[2]s} offset <<duration "2h">>))" $own $all | query }}
		{{ or (. | first | label "replica") "The server" }} restarted at
		{{ . | first | value | humanizeTimestamp }}.{{ end }}`,

	"new version": `
		{{ range $new := printf "topk(1, llmload_server_start_time_seconds{%s,engine_version!=\"\"})" $own | query }}
		{{- with printf "topk(1, llmload_server_start_time_seconds{%[1]s,engine_version!=\"\",engine_version!=%[2]q}
		offset <<duration "2h">> unless llmload_server_start_time_seconds{%[1]s})" $all (label "engine_version" $new)
		| query }} Its version changed from {{ . | first | label "engine_version" }}
		to {{ label "engine_version" $new }}.{{ end }}{{ end }}`,

	// An old one lingers beside the new, so they are told apart by when each was first seen.
	"new system_fingerprint": `
		{{ $seen := printf "min by (system_fingerprint) (min_over_time(
		timestamp(llmload_served_info{%s,system_fingerprint!=\"\"})[<<duration "2h">>:<<duration "1m">>]))" $all }}
		{{- with printf "topk(1, %[1]s > scalar(min(%[1]s)) and on (system_fingerprint) llmload_served_info{%[2]s})"
		$seen $own | query }} Its system_fingerprint changed
		{{- with printf "bottomk(1, %s)" $seen | query }} from {{ . | first | label "system_fingerprint" }}{{ end }}
		to {{ . | first | label "system_fingerprint" }} at {{ . | first | value | humanizeTimestamp }}.{{ end }}`,

	// It sets a new series against one that has gone: the same replica's, or else the one that it replaced.
	"new labels": `
		{{ range $new := printf "topk(1, llmload_replica_info{%[1]s}
		unless llmload_replica_info{%[1]s} offset <<duration "2h">>)" $own | query }}
		{{- $gone := printf "last_over_time(llmload_replica_info{%[1]s,instance=%[2]q}[<<duration "2h">>])
		unless llmload_replica_info{%[1]s}" $all (label "instance" $new) }}
		{{- range $old := or
		(printf "topk(1, (%s) and on (replica) llmload_replica_info{%s,replica=%q})" $gone $all (label "replica" $new)
		  | query)
		(printf "topk(1, %s)" $gone | query) }}
		{{- range $name, $now := $new.Labels }}{{ $was := label $name $old }}
		{{- if and (ne $name "replica") (ne $name "__name__") (ne $now $was) }}
		Its {{ $name }} changed from {{ or $was "nothing" | printf "%.100s" }} to {{ printf "%.100s" $now }}.
		{{- end }}{{ end }}{{ end }}{{ end }}`,

	// The backends' page names a fallback at their gateway, since the alert for that is muted under it.
	"spare": `
		{{ with printf "llmload:fallback:ratio > 0.25 and on (target) llmload:pair:info{backends=%q<<.KeptMatchers>>}"
		$labels.target<<.KeptValues>> | query }} A spare is answering on {{ . | first | label "target" }}.{{ end }}`,

	// A page names a queue, since the alert for that is muted under it.
	"queue": `
		{{ with printf
		"max(max_over_time(llmload_server_requests_waiting{target=%q<<.KeptMatchers>>}[<<duration "5m">>]))
		> <<.Waiting>>" $labels.target<<.KeptValues>> | query }}
		It is probably overloaded: up to {{ . | first | value }} requests were in its queue.{{ end }}`,

	// It sets $of to matchers for the alert's target, and its model if it has one. Between rare probes, no failure
	// is recent.
	"target's commonest failure": `
		{{ $of := printf "target=%q<<.KeptMatchers>>" $labels.target<<.KeptValues>> }}
		{{- with $labels.model }}{{ $of = printf "%s,model=%q" $of . }}{{ end }}
		{{- with printf "topk(1, sum by (class) (llmload:flow_failures:increase3m{%s}))" $of | query }}
		The commonest failure is {{ . | first | label "class" }},
		with {{ . | first | value }} in <<duration "3m">>.{{ else }}
		{{- with printf "topk(1, llmload:failing_since:timestamp{%s,class!=''})" $of | query }}
		The latest requests failed with {{ . | first | label "class" }}.{{ end }}{{ end }}`,

	"replica's commonest failure": `
		{{ with printf "topk(1, sum by (class) (llmload:failures:increase3m{target=%q,replica=%q<<.KeptMatchers>>}))"
		$labels.target $labels.replica<<.KeptValues>> | query }}
		The commonest failure is {{ . | first | label "class" }},
		with {{ . | first | value }} in <<duration "3m">>.{{ end }}`,

	// humanizePercentage would print 10,000% and more with an exponent.
	"excess": `
		{{ if lt $value 99.0 }}{{ $value | humanizePercentage }}{{ else }}{{ $value | printf "%.0f" }} times{{ end }}`,

	// The metric in which a replica is furthest behind its peers.
	"slowest metric": `
		{{ with printf "topk(1,
		llmload:replica_latency_seconds:median10m{target=%[1]q,model=%[2]q,profile=%[3]q,replica=%[4]q%[5]s}
		/ on (metric) group_left () exp(avg by (metric) (ln(
		llmload:replica_latency_seconds:median10m{target=%[1]q,model=%[2]q,profile=%[3]q,replica!=%[4]q%[5]s}))))"
		$labels.target $labels.model $labels.profile $labels.replica (printf "<<.KeptMatchers>>"<<.KeptValues>>)
		| query }}{{ . | first | label "metric" | toUpper }}{{ else }}latency{{ end }}`,

	"whose budget": `{{ with $labels.model }}{{ . }} on {{ end }}{{ $labels.target }}`,

	// A whole target's alert stands for its models', so it names the worst of them.
	"burning models": `
		{{ if not $labels.model }}{{ $burning := printf "max by (model) (
		llmload:slo_burning:ratio{symptom='<<.Symptom>>',model!='',target=%q,profile=%q,slo=%q<<.KeptMatchers>>})"
		$labels.target $labels.profile $labels.slo<<.KeptValues>> }}
		{{- with printf "topk(3, %s)" $burning | query }} It burns the budget of
		{{ range $i, $model := sortByLabel "model" . }}{{ if $i }}, {{ end }}{{ label "model" $model }}{{ end }}
		{{- with printf "count(%s) - 3 > 0" $burning | query }} and {{ . | first | value }} more{{ end }}.
		{{- end }}{{ end }}`,

	// A query for the share of an SLO's misses that are failures. The others were slow.
	"failed share": `
		printf "sum(llmload:slo_failures:increase{window='<<.Window>>',target=%[1]q,profile=%[2]q%[4]s%[5]s})
		/ (sum(llmload:slo_missed:increase{window='<<.Window>>',target=%[1]q,profile=%[2]q,slo=%[3]q%[4]s%[5]s}) > 0)"
		$labels.target $labels.profile $labels.slo (printf "<<.KeptMatchers>>"<<.KeptValues>>)
		(and $labels.model (printf ",model=%q" $labels.model)) | query`,

	"failing or slow": `
		{{ with <<template "failed share" .>> }}{{ $failed := . | first | value }}: requests
		{{ if gt $failed 0.9 }}fail{{ else if lt $failed 0.1 }}are slow{{ else }}fail or are slow{{ end }}{{ end }}`,

	"kinds of miss": `
		{{ with <<template "failed share" .>> }}{{ $failed := . | first | value }}
		Of the misses in the last <<duration .Window>>, {{ if gt $failed 0.999 }}all failed{{
		else if lt $failed 0.001 }}all were slow{{
		else }}{{ $failed | humanizePercentage }} failed and the rest were slow{{ end }}.{{ end }}`,

	"objective": `
		{{ with printf "llmload:slo_budget:ratio{target=%q,profile=%q,slo=%q<<.KeptMatchers>>}"
		$labels.target $labels.profile $labels.slo<<.KeptValues>> | query }},
		where the objective allows {{ . | first | value | humanizePercentage }}{{ end }}`,
}
