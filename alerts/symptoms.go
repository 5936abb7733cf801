package alerts

// symptomsGroup warns of a target that answers, but badly. Its shares leave out the requests that llmload itself
// cut short (incomplete), and a refused key is no failure.
var symptomsGroup = group{
	name:     "llmload-symptoms",
	interval: "1m",
	rules: []rule{
		replicaMedian(ttft),
		replicaMedian(tpot),
		replicaSlow,
		replicaFailing,
		requestsFailing,
		streamsStalling,
		streamsStuttering,
		modelChanged,
		checksFailing,
		checksInconclusive,
	},
}

func replicaMedian(latency variant) rule {
	return rule{
		record: "llmload:replica_latency_seconds:median10m",
		labels: map[string]string{"metric": latency.Metric},
		with:   latency,
		expr: `
			histogram_quantile(0.5,
			  sum by (target, model, profile, replica, le) (increase({{.Histogram}}_bucket{replica!=""}[10m]))
			)
			and sum by (target, model, profile, replica) (increase({{.Histogram}}_count{replica!=""}[10m])) >= 30`,
	}
}

// replicaSlow compares a replica with the geometric mean of the others, which works from two replicas up.
// One that has more of the other clients' tokens, and does the same work as fast, is only busier.
var replicaSlow = rule{
	alert:    "LLMLoadReplicaSlow",
	severity: warning,
	wait:     "10m",
	expr: `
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
		unless on (target) llmload_target_paused == 1`,
	summary: `Replica {{ $labels.replica }} of {{ $labels.target }} is slower than its peers`,
	description: `
		The median {{ $labels.metric | toUpper }} of {{ $labels.replica }} of {{ $labels.target }}
		(profile {{ $labels.profile }}) was {{ $value | humanizePercentage }} above that of the other replicas
		in the last <<duration "10m">>.
		<<- template "link" .>>`,
}

var replicaFailing = rule{
	alert:    "LLMLoadReplicaFailing",
	severity: warning,
	wait:     "5m",
	expr: `
		(sum by (target, replica) (increase(llmload_errors_total{class!="auth", replica!=""}[10m])) >= 5)
		/ sum by (target, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m]))
		> {{.ErrorRatio}}
		> 3 * (
		  sum by (target) (increase(llmload_errors_total{class!="auth"}[10m]))
		  - on (target) group_right () sum by (target, replica) (increase(llmload_errors_total{class!="auth"}[10m]))
		) / (
		  sum by (target) (increase(llmload_requests_total{outcome!="incomplete"}[10m]))
		  - on (target) group_right ()
		    sum by (target, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m]))
		)
		and on (target, replica) llmload:successes:increase90s > 0
		unless on (target) llmload_target_paused == 1`,
	summary: `Replica {{ $labels.replica }} of {{ $labels.target }} fails more than its peers`,
	description: `
		{{ $value | humanizePercentage }} of the requests to {{ $labels.replica }} of {{ $labels.target }} failed
		in the last <<duration "10m">>, over three times the share on the other replicas.
		<<- template "replica's commonest failure" .>>
		<<- template "link" .>>`,
}

// requestsFailing is by model, so that it sees one broken adapter or profile on a target that is up.
var requestsFailing = rule{
	alert:    "LLMLoadRequestsFailing",
	severity: warning,
	wait:     "5m",
	expr: `
		(sum by (target, model, profile) (increase(llmload_errors_total{class!="auth"}[10m])) >= 5)
		/ sum by (target, model, profile) (increase(llmload_requests_total{outcome!="incomplete"}[10m]))
		> {{.ErrorRatio}}
		and on (target) llmload:failures:increase3m
		unless on (target) llmload:target_down:bool
		unless on (target) llmload_target_paused == 1`,
	summary: `Requests to {{ $labels.target }} are failing`,
	description: `
		{{ $value | humanizePercentage }} of the requests {{ with $labels.model }}for {{ . }} {{ end }}to
		{{ $labels.target }} (profile {{ $labels.profile }}) failed in the last <<duration "10m">>.
		<<- template "target's commonest failure" .>>
		<<- template "link" .>>`,
}

var streamsStalling = rule{
	alert:    "LLMLoadStreamsStalling",
	severity: warning,
	wait:     "1m",
	expr: `
		sum by (target, replica) (increase(llmload_errors_total{class="stall"}[15m])) >= 3
		unless on (target) llmload:target_down:bool
		unless on (target) llmload_target_paused == 1`,
	summary: `Replies from <<template "server">> stop halfway`,
	description: `
		{{ $value | printf "%.0f" }} replies from <<template "server">> began and then sent nothing until
		stall_timeout, in the last <<duration "15m">>.
		<<- template "link" .>>`,
}

// streamsStuttering sees the pauses that end before stall_timeout. The floor keeps one pause from being enough.
var streamsStuttering = rule{
	alert:    "LLMLoadStreamsStuttering",
	severity: warning,
	wait:     "5m",
	expr: `
		histogram_quantile(0.999,
		  sum by (target, model, profile, le) (increase(llmload_inter_token_latency_seconds_bucket[15m]))
		) > {{.GapSeconds}}
		and sum by (target, model, profile) (increase(llmload_inter_token_latency_seconds_count[15m])) >= 3000
		unless on (target) max_over_time(llmload:late:bool[15m]) == 1
		unless on (target) llmload_target_paused == 1`,
	summary: `Replies from {{ $labels.target }} pause halfway`,
	description: `
		One gap in a thousand between outputs from {{ $labels.target }} (profile {{ $labels.profile }}) was
		{{ $value | humanizeDuration }} or longer in the last <<duration "15m">>.
		<<- template "link" .>>`,
}

// modelChanged takes the shortest window that has enough probes, so it needs about twenty at any rate.
var modelChanged = rule{
	alert:    "LLMLoadModelChanged",
	severity: warning,
	wait:     "1m",
	expr: `
		(
		  sum by (target, model, profile, replica) (
		    increase(llmload_checks_total{check="fingerprint", result="fail"}[2m])
		  ) / (sum by (target, model, profile, replica) (
		    increase(llmload_checks_total{check="fingerprint", result!="inconclusive"}[2m])
		  ) >= 10)
		  or sum by (target, model, profile, replica) (
		    increase(llmload_checks_total{check="fingerprint", result="fail"}[10m])
		  ) / (sum by (target, model, profile, replica) (
		    increase(llmload_checks_total{check="fingerprint", result!="inconclusive"}[10m])
		  ) >= 10)
		  or sum by (target, model, profile, replica) (
		    increase(llmload_checks_total{check="fingerprint", result="fail"}[1h])
		  ) / (sum by (target, model, profile, replica) (
		    increase(llmload_checks_total{check="fingerprint", result!="inconclusive"}[1h])
		  ) >= 10)
		) > 0.5
		unless on (target) llmload_target_paused == 1`,
	summary: `<<template "server">> serves a changed model`,
	description: `
		{{ $value | humanizePercentage }} of the latest fingerprints of {{ $labels.model }} on <<template "server">>
		(profile {{ $labels.profile }}) differ from the reference by more than noise.
		<<- template "link" .>>`,
}

// checksFailing is by replica, since one that talks nonsense would be lost in the average of many.
var checksFailing = rule{
	alert:    "LLMLoadChecksFailing",
	severity: warning,
	wait:     "5m",
	expr: `
		(sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="fail"}[15m])) >= 10)
		/ sum by (target, model, profile, replica, check) (
		  increase(llmload_checks_total{result!="inconclusive", check!="fingerprint"}[15m])
		) > {{.CheckFailureRatio}}
		unless on (target) llmload_target_paused == 1`,
	summary: `<<template "server">> is giving wrong answers`,
	description: `
		{{ $value | humanizePercentage }} of the answers of {{ $labels.model }} on <<template "server">>
		(profile {{ $labels.profile }}) failed check {{ $labels.check }} in the last <<duration "15m">>.
		<<- template "link" .>>`,
}

var checksInconclusive = rule{
	alert:    "LLMLoadChecksInconclusive",
	severity: warning,
	wait:     "5m",
	expr: `
		(
		  sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="inconclusive"}[15m]))
		  >= 10
		)
		/ sum by (target, model, profile, replica, check) (increase(llmload_checks_total{check!="fingerprint"}[15m]))
		> 0.5
		unless on (target) llmload_target_paused == 1`,
	summary: `<<template "server">> is giving answers that cannot be judged`,
	description: `
		{{ $value | humanizePercentage }} of the answers of {{ $labels.model }} on <<template "server">>
		(profile {{ $labels.profile }}) reached the token cap before they could be judged by check
		{{ $labels.check }} in the last <<duration "15m">>.
		<<- template "link" .>>`,
}
