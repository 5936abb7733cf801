package alerts

// symptomsGroup warns of a target that answers, but badly. Its shares leave out the requests that llmload itself
// cut short (incomplete), and a refused key is no failure.
var symptomsGroup = group{
	name:     "llmload-symptoms",
	interval: "1m",
	rules: []rule{
		replicaMedian(ttft),
		replicaMedian(tpot),
		uneven.verdict(),
		uneven.hop(),
		replicaSlow,
		replicaFailing,
		requestsFailing,
		streamsStalling,
		stuttering.verdict(),
		stuttering.hop(),
		streamsStuttering,
		fallbackShare,
		approvedMarks,
		wrongReference,
		changedShare,
		modelChanged,
		checksFailing,
		checksInconclusive,
	},
}

// replicaMedian reads a gateway's backends from their buckets, and discovered replicas from their medians. Each of
// those looks back a minute, so eight minutes of them show a change as soon as ten of buckets. It leaves out sessions,
// whose turns are cold and warm by design.
func replicaMedian(latency variant) rule {
	return rule{
		record: "llmload:replica_latency_seconds:median10m",
		labels: map[string]string{"metric": latency.Metric},
		with:   latency,
		expr: `
			(
			  histogram_quantile(0.5,
			    sum by (target, model, profile, replica, le) (increase({{.Histogram}}_bucket{replica!=""}[10m]))
			  )
			  and sum by (target, model, profile, replica) (increase({{.Histogram}}_count{replica!=""}[10m])) >= 30
			  or avg by (target, model, profile, replica) (quantile_over_time(0.5, {{.Summary}}{quantile="0.5"}[8m]))
			  and sum by (target, model, profile, replica) (increase({{.Summary}}_count[10m])) >= 30
			)
			unless on (target, profile) llmload_checks_total{check="prefix_cache"}`,
	}
}

// replicaSlow compares a replica with the geometric mean of the others, which works from two replicas up.
// One that has more of the other clients' tokens, and does the same work as fast, is only busier.
// TTFT and TPOT share one alert, since a second would notify again when the other followed.
var replicaSlow = rule{
	alert:    "LLMLoadReplicaSlow",
	severity: warning,
	wait:     "10m",
	expr: `
		max without (metric) (
		  llmload:replica_latency_seconds:median10m / exp(
		    (
		      sum by (target, model, profile, metric) (ln(llmload:replica_latency_seconds:median10m))
		      - on (target, model, profile, metric) group_right () ln(llmload:replica_latency_seconds:median10m)
		    )
		    / on (target, model, profile, metric) group_left ()
		      (count by (target, model, profile, metric) (llmload:replica_latency_seconds:median10m) - 1 > 0)
		  ) - 1 > {{.SlowReplica}}
		  unless on (target, model, profile, replica) (
		    max by (target, model, profile, replica) (llmload:work:ratio{measure=~"decode.*|prefill.*"}) < 1.15
		    and on (target, replica) (
		      sum by (target, replica) (
		        max by (target, replica, model, engine) (rate(llmload_server_prompt_tokens_total[10m]))
		      )
		      + sum by (target, replica) (
		        max by (target, replica, model, engine) (rate(llmload_server_output_tokens_total[10m]))
		      )
		      - (
		        sum by (target, replica) (rate(llmload_prompt_tokens_total[10m]))
		        + sum by (target, replica) (rate(llmload_output_tokens_total[10m]))
		      )
		    ) > on (target) group_left () 1.1 * clamp_min(
		      avg by (target) (
		        sum by (target, replica) (
		          max by (target, replica, model, engine) (rate(llmload_server_prompt_tokens_total[10m]))
		        )
		        + sum by (target, replica) (
		          max by (target, replica, model, engine) (rate(llmload_server_output_tokens_total[10m]))
		        )
		        - (
		          sum by (target, replica) (rate(llmload_prompt_tokens_total[10m]))
		          + sum by (target, replica) (rate(llmload_output_tokens_total[10m]))
		        )
		      ),
		      1
		    )
		  )
		  unless on (target) max_over_time(llmload:late:bool[10m]) == 1
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="uneven"})
		unless on (target) llmload_target_paused == 1`,
	summary: `Replica {{ $labels.replica }} of {{ $labels.target }} is slower than its peers`,
	description: `
		The median <<template "slowest metric" .>> of {{ $labels.replica }} of {{ $labels.target }}
		(profile {{ $labels.profile }}) was <<template "excess">> above that of the other replicas
		in the last <<duration "10m">>.
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

// replicaFailing leaves out what a gateway answers in nobody's name, which is no peer.
var replicaFailing = rule{
	alert:    "LLMLoadReplicaFailing",
	severity: warning,
	wait:     "5m",
	expr: `
		(
		  (sum by (target, replica) (
		    increase(llmload_errors_total{class!="auth", replica!=""}[10m])
		    unless on (target, model) last_over_time(llmload:model_failing:bool[10m])
		  ) >= 5)
		  / sum by (target, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m]))
		  > {{.ErrorRatio}}
		  > 3 * (
		    sum by (target) (increase(llmload_errors_total{class!="auth", replica!=""}[10m]))
		    - on (target) group_right ()
		      sum by (target, replica) (increase(llmload_errors_total{class!="auth"}[10m]))
		  ) / (
		    sum by (target) (increase(llmload_requests_total{outcome!="incomplete", replica!=""}[10m]))
		    - on (target) group_right ()
		      sum by (target, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m]))
		  )
		  and on (target, replica) llmload:successes:increase90s > 0
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
		unless on (target) llmload_target_paused == 1`,
	summary: `Replica {{ $labels.replica }} of {{ $labels.target }} fails more than its peers`,
	description: `
		{{ $value | humanizePercentage }} of the requests to {{ $labels.replica }} of {{ $labels.target }} failed
		in the last <<duration "10m">>, over three times the share on the other replicas.
		<<- template "replica's commonest failure" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

// requestsFailing is by model, so that it sees one unsteady model or broken profile on a target that is up.
var requestsFailing = rule{
	alert:    "LLMLoadRequestsFailing",
	severity: warning,
	wait:     "5m",
	expr: `
		(
		  (sum by (target, model, profile) (increase(llmload_errors_total{class!="auth"}[10m])) >= 5)
		  / sum by (target, model, profile) (increase(llmload_requests_total{outcome!="incomplete"}[10m]))
		  > {{.ErrorRatio}}
		  and on (target, model) llmload:flow_failures:increase3m{class!="auth"}
		  unless on (target) llmload:target_down:bool
		  unless on (target, model) llmload:model_failing:bool
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
		unless on (target) llmload_target_paused == 1`,
	summary: `Requests {{ with $labels.model }}for {{ . }} {{ end }}to {{ $labels.target }} are failing`,
	description: `
		{{ $value | humanizePercentage }} of the requests {{ with $labels.model }}for {{ . }} {{ end }}to
		{{ $labels.target }} (profile {{ $labels.profile }}) failed in the last <<duration "10m">>.
		<<- template "target's commonest failure" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

var streamsStalling = rule{
	alert:    "LLMLoadStreamsStalling",
	severity: warning,
	wait:     "1m",
	expr: `
		(
		  sum by (target, replica) (
		    increase(llmload_errors_total{class="stall"}[15m])
		    unless on (target, model) last_over_time(llmload:model_failing:bool[15m])
		  ) >= 3
		  unless on (target) llmload:target_down:bool
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
		unless on (target) llmload_target_paused == 1`,
	summary: `Replies from <<template "server">> stop halfway`,
	description: `
		{{ $value | printf "%.0f" }} replies from <<template "server">> began and then sent nothing until
		stall_timeout, in the last <<duration "15m">>.
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

// streamsStuttering sees the pauses that end before stall_timeout. The floor keeps one pause from being enough.
var streamsStuttering = rule{
	alert:    "LLMLoadStreamsStuttering",
	severity: warning,
	wait:     "5m",
	expr: `
		(
		  histogram_quantile(0.999,
		    sum by (target, model, profile, le) (increase(llmload_inter_token_latency_seconds_bucket[15m]))
		  ) > {{.GapSeconds}}
		  and sum by (target, model, profile) (increase(llmload_inter_token_latency_seconds_count[15m])) >= 2000
		  unless on (target, profile) llmload_checks_total{check="prefix_cache"}
		  unless on (target) max_over_time(llmload:late:bool[15m]) == 1
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="stuttering"})
		unless on (target) llmload_target_paused == 1`,
	summary: `Replies from {{ $labels.target }} pause halfway`,
	description: `
		One gap in a thousand between outputs from {{ $labels.target }} (profile {{ $labels.profile }}) was
		{{ $value | humanizeDuration }} or longer in the last <<duration "15m">>.
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

// A span is a window, and the least count in it that is worth judging.
type span struct {
	Window string
	Least  int
}

// fallbackShare takes the shortest window that has enough replies. It subtracts old values, since the counters of
// a fallback and of a spare first appear above zero.
var fallbackShare = rule{
	record: "llmload:fallback:ratio",
	with:   variant{Spans: []span{{Window: "2m", Least: 10}, {Window: "10m", Least: 5}, {Window: "1h", Least: 4}}},
	expr: `
		{{- range $i, $_ := .Spans}}
		{{if $i}}or {{end}}sum by (target, model) (
		  llmload_remarks_total{reason="fallback"}
		    - last_over_time(llmload_remarks_total{reason="fallback"}[5m] offset {{.Window}}) >= 0
		  or llmload_remarks_total{reason="fallback"}
		) / (sum by (target, model) (
		  last_over_time(llmload_requests_total{outcome="success"}[{{.Window}}])
		    - last_over_time(llmload_requests_total{outcome="success"}[5m] offset {{.Window}}) >= 0
		  or last_over_time(llmload_requests_total{outcome="success"}[{{.Window}}])
		) >= {{.Least}})
		{{- end}}`,
}

// modelChanged counts only a spare's share of the replies, since its fingerprints are bound to differ.
// If a restart has made llmload forget that it is a spare, they take over.
var modelChanged = rule{
	alert:    "LLMLoadModelChanged",
	severity: warning,
	wait:     "1m",
	expr: `
		(
		  max without (hash) (llmload:fingerprint:changed_ratio) > 0.5
		  unless (
		    sum by (target, model, profile, replica) (increase(llmload_remarks_total{reason="fallback"}[1h]))
		    > 0.5 * sum by (target, model, profile, replica) (
		      increase(llmload_checks_total{check="fingerprint", result="fail"}[1h])
		    )
		    and on (target, model) llmload_remarks_total{reason="fallback"} > 0
		  )
		  or label_replace(llmload:fallback:ratio > 0.5, "reason", "fallback", "", "")
		    * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
		)
		unless on (target) llmload_target_paused == 1`,
	summary: `
		{{ if $labels.reason }}A spare is answering for {{ $labels.model }} on {{ $labels.target }}{{
		else }}<<template "server">> serves a changed model{{ end }}`,
	description: `
		{{ $value | humanizePercentage }} of the latest {{ if $labels.reason }}replies for {{ $labels.model }} on
		{{ $labels.target }} came from another model: a spare is answering in its place.{{
		else }}fingerprints of {{ $labels.model }} on <<template "server">>
		(profile {{ $labels.profile }}) differ from the reference by more than noise.{{ end }}
		<<- template "changes" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

// checksFailing is by replica, since one that talks nonsense would be lost in the average of many.
// The hour is for low rates.
// The prefix cache is judged over all replicas, since a router loses it for all. Sessions are few, so that takes
// up to an hour, and ends early if the latest all pass. Adapters are asked seldom too, and one match says much.
var checksFailing = rule{
	alert:    "LLMLoadChecksFailing",
	severity: warning,
	wait:     "5m",
	expr: `
		(
		  (sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="fail"}[15m])) >= 10)
		  / sum by (target, model, profile, replica, check) (
		    increase(llmload_checks_total{result!="inconclusive", check!~"fingerprint|prefix_cache"}[15m])
		  ) > {{.CheckFailureRatio}}
		  or (sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="fail"}[1h])) >= 10)
		  / sum by (target, model, profile, replica, check) (
		    increase(llmload_checks_total{result!="inconclusive", check!~"fingerprint|prefix_cache"}[1h])
		  ) > {{.CheckFailureRatio}}
		  and sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="fail"}[15m])) > 0
		  or (
		    sum by (target, model, profile, replica, check) (
		      increase(llmload_checks_total{check="adapter_applied", result="fail"}[1h])
		    ) >= 2
		  ) / sum by (target, model, profile, replica, check) (
		    increase(llmload_checks_total{check="adapter_applied", result!="inconclusive"}[1h])
		  ) > {{.CheckFailureRatio}}
		  or (
		    (sum by (target, model, check) (increase(llmload_checks_total{check="prefix_cache", result="fail"}[15m]))
		    >= 4)
		    / sum by (target, model, check) (
		      increase(llmload_checks_total{check="prefix_cache", result!="inconclusive"}[15m])
		    ) > {{.CheckFailureRatio}}
		    or (sum by (target, model, check) (increase(llmload_checks_total{check="prefix_cache", result="fail"}[1h]))
		    >= 4)
		    / sum by (target, model, check) (
		      increase(llmload_checks_total{check="prefix_cache", result!="inconclusive"}[1h])
		    ) > {{.CheckFailureRatio}}
		  ) unless (
		    sum by (target, model, check) (increase(llmload_checks_total{check="prefix_cache", result="pass"}[15m]))
		    >= 4
		    unless sum by (target, model, check) (
		      increase(llmload_checks_total{check="prefix_cache", result="fail"}[15m])
		    ) > 0
		  )
		)
		unless on (target) llmload_target_paused == 1`,
	summary: `
		{{ if eq $labels.check "prefix_cache" }}The prefix cache of {{ $labels.target }} is lost{{
		else if eq $labels.check "adapter_applied" }}<<template "server">> does not apply adapter {{ $labels.model }}{{
		else }}<<template "server">> is giving wrong answers{{ end }}`,
	description: `
		{{ $value | humanizePercentage }} of the {{ if eq $labels.check "prefix_cache" }}latest warm turns of
		{{ $labels.model }} on {{ $labels.target }} failed check prefix_cache: the prefix cache is lost, and long
		prompts are read afresh.{{ else if eq $labels.check "adapter_applied" }}latest fingerprints of
		{{ $labels.model }} on <<template "server">> failed check adapter_applied: it answers exactly as its parent
		does.{{ else }}latest answers of {{ $labels.model }} on <<template "server">>
		(profile {{ $labels.profile }}) failed check {{ $labels.check }}.{{ end }}
		<<- template "link" .>>`,
}

var checksInconclusive = rule{
	alert:    "LLMLoadChecksInconclusive",
	severity: warning,
	wait:     "5m",
	expr: `
		(
		  sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="inconclusive"}[15m]))
		  and sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="inconclusive"}[1h]))
		  >= 10
		)
		/ sum by (target, model, profile, replica, check) (
		  increase(llmload_checks_total{check!~"fingerprint|prefix_cache"}[15m])
		) > 0.5
		unless on (target) llmload_target_paused == 1`,
	summary: `<<template "server">> is giving answers that cannot be judged`,
	description: `
		{{ $value | humanizePercentage }} of the answers of {{ $labels.model }} on <<template "server">>
		(profile {{ $labels.profile }}) reached the token cap before they could be judged by check
		{{ $labels.check }} in the last <<duration "15m">>.
		<<- template "link" .>>`,
}
