package alerts

// latencyRegression names no replica if nine in ten are at least halfway to their limits. It replaces the label
// measure by the phase and the metric that its value starts with.
var latencyRegression = rule{
	alert:    "LLMLoadLatencyRegression",
	severity: warning,
	expr: `
		max without (hash, measure) (
		  label_replace(
		    label_replace(
		      avg by (target, model, profile, hash, measure) (llmload:work_slowdown:lasting) and (
		        count by (target, model, profile, hash, measure) (
		          llmload:work_slowdown:ratio > llmload:work_slowdown:limit / 2 or llmload:work_slowdown:lasting
		        ) >= 0.9 * count by (target, model, profile, hash, measure) (
		          group by (target, model, profile, hash, measure, replica) (llmload_work_total{moment="n"})
		          unless on (target, replica) group by (target) (llmload_work_total{moment="n", replica!=""})
		        )
		      )
		      or llmload:work_slowdown:lasting unless on (target, model, profile, hash, measure) (
		        count by (target, model, profile, hash, measure) (
		          llmload:work_slowdown:ratio > llmload:work_slowdown:limit / 2 or llmload:work_slowdown:lasting
		        ) >= 0.9 * count by (target, model, profile, hash, measure) (
		          group by (target, model, profile, hash, measure, replica) (llmload_work_total{moment="n"})
		          unless on (target, replica) group by (target) (llmload_work_total{moment="n", replica!=""})
		        )
		      ),
		      "phase", "$1", "measure", "([a-z]+)_([a-z]+).*"
		    ),
		    "metric", "$2", "measure", "([a-z]+)_([a-z]+).*"
		  )
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="slower"})
		unless on (target) llmload_target_paused == 1`,
	summary: `{{ $labels.metric | toUpper }} of <<template "server">> has stepped up`,
	description: `
		<<template "phase">> of {{ $labels.model }} on <<template "server">> (profile {{ $labels.profile }})
		takes <<template "excess">> longer than
		{{ if eq $labels.phase "unknown" }}it did. That cannot be set against the server's load,
		so other traffic may be the cause.{{ else }}it did at this load.{{ end }}{{ with printf
		"min(max_over_time(timestamp(llmload:work:calm_ratio{target=%q,model=%q,profile=%q<<.KeptMatchers>>})[
		<<- duration "6h">>:<<duration "2m">>]) and llmload:work_slowdown:lasting)"
		$labels.target $labels.model $labels.profile<<.KeptValues>> | query }}
		It last read normal at {{ . | first | value | humanizeTimestamp }}.{{ end }}
		<<- template "changes" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

// busier needs a verdict on the work, so that it never explains away what it cannot judge.
// Other traffic is the server's tokens less llmload's.
var busier = rule{
	alert:    "LLMLoadBusier",
	severity: info,
	wait:     "2m",
	expr: `
		max by (target, model, profile) (
		  llmload:latency_seconds:recent{statistic="mean"} / llmload:latency_seconds:before{statistic="mean"}
		) - 1 > {{.MinRegression}}
		and on (target) (
		  sum by (target) (max by (target, replica, model, engine) (rate(llmload_server_prompt_tokens_total[8m])))
		  + sum by (target) (max by (target, replica, model, engine) (rate(llmload_server_output_tokens_total[8m])))
		  - (
		    sum by (target) (rate(llmload_prompt_tokens_total[8m]))
		    + sum by (target) (rate(llmload_output_tokens_total[8m]))
		  )
		) > 1.4 * clamp_min(
		  sum by (target) (
		    max by (target, replica, model, engine) (rate(llmload_server_prompt_tokens_total[30m] offset 8m))
		  )
		  + sum by (target) (
		    max by (target, replica, model, engine) (rate(llmload_server_output_tokens_total[30m] offset 8m))
		  )
		  - (
		    sum by (target) (rate(llmload_prompt_tokens_total[30m] offset 8m))
		    + sum by (target) (rate(llmload_output_tokens_total[30m] offset 8m))
		  ),
		  1
		)
		and group by (target, model, profile) (llmload:work_slowdown:ratio{measure=~"decode_tpot.*"})
		unless on (target, model, profile) llmload:work_slowdown:lasting
		unless on (target) llmload_target_paused == 1`,
	summary: `{{ $labels.target }} is busier, and no slower`,
	description: `
		Latency of {{ $labels.model }} on {{ $labels.target }} (profile {{ $labels.profile }}) is up
		{{ $value | humanizePercentage }} on the half hour before. Other traffic has risen by two fifths or more,
		and the same work takes as long as it did.
		<<- template "link" .>>`,
}

// latencyCreep sees a climb that is slow enough to be learnt as normal.
var latencyCreep = rule{
	alert:    "LLMLoadLatencyCreep",
	severity: warning,
	wait:     "1h",
	with:     variant{Floors: floors},
	expr: `
		max without (hash, measure) (
		  label_replace(
		    label_replace(
		      quantile_over_time(0.5, llmload:work_drift:ratio{measure!="network_ttft"}[6h]) > (
		        {{- range $i, $_ := .Floors}}
		        {{if $i}}or {{end -}}
		        last_over_time(llmload:work_drift:ratio{measure="{{.Measure}}"}[1h]) * 0 + {{times .Factor $.Creep}}
		        {{- end}}
		      )
		      and count_over_time(llmload:work_drift:ratio{measure!="network_ttft"}[6h]) >= 180,
		      "phase", "$1", "measure", "([a-z]+)_([a-z]+).*"
		    ),
		    "metric", "$2", "measure", "([a-z]+)_([a-z]+).*"
		  )
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="creeping"})
		unless on (target) llmload_target_paused == 1`,
	summary: `{{ $labels.metric | toUpper }} of {{ $labels.target }} is higher than last week`,
	description: `
		<<template "phase">> of {{ $labels.model }} on {{ $labels.target }} (profile {{ $labels.profile }})
		took {{ $value | humanizePercentage }} longer in the last <<duration "6h">> than at the same load
		up to <<duration "7d">> before.
		<<- template "hop" .>>
		<<- template "link" .>>`,
}
