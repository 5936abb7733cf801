package alerts

// These rules count by subtracting a counter's old value. Unlike increase, that gives a whole number at any scrape
// interval, and counts a series that first appears above zero. A refused key (class auth) is the canary's trouble,
// not the server's.
var outageGroup = group{
	name:     "llmload-outage",
	interval: "15s",
	rules: []rule{
		recentSuccesses,
		recentFailures,
		requestsHanging,
		targetIsDown,
		pairs,
		fullyProbed,
		down.verdict(),
		down.hop(),
		failing.verdict(),
		failing.hop(),
		targetDownAlert,
		noReplicas,
		replicaDown,
	},
}

var recentSuccesses = rule{
	record: "llmload:successes:increase90s",
	expr: `
		sum by (target, replica) (
		  llmload_requests_total{outcome="success"}
		    - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 90s) >= 0
		  or llmload_requests_total{outcome="success"}
		)`,
}

var recentFailures = rule{
	record: "llmload:failures:increase3m",
	expr: `
		sum by (target, replica, class) (
		  llmload_errors_total{class!="auth"} - last_over_time(llmload_errors_total{class!="auth"}[5m] offset 3m) >= 0
		  or llmload_errors_total{class!="auth"}
		) > 0`,
}

// requestsHanging sees a hung server before any timeout does: requests have been in flight for a whole minute with
// no output, in a profile whose replies take far less. An engine that was put to sleep holds its requests, and is
// not down. A clock that stands still is a dead process, whose last figures a Pushgateway keeps serving.
var requestsHanging = rule{
	record: "llmload:requests_hanging:sum",
	expr: `
		sum by (target, profile) (
		  llmload_requests_in_flight and min_over_time(llmload_requests_in_flight[1m]) > 0
		  unless on (target, replica) increase(llmload_requests_skipped_total{reason="asleep"}[90s]) > 0
		)
		and on (target) sum by (target) (llmload:successes:increase90s) == 0
		and (
		  sum by (target, profile) (increase(llmload_request_duration_seconds_sum[30m]))
		  / (sum by (target, profile) (increase(llmload_request_duration_seconds_count[30m])) > 0)
		) < {{seconds "20s"}}
		unless sum by (target, profile) (increase(llmload_inter_token_latency_seconds_count[1m])) > 0
		unless on (target) (
		  llmload_target_replicas and on (job, instance) (
		    changes(llmload_clock_timestamp_seconds[1m]) == 0
		    and count_over_time(llmload_clock_timestamp_seconds[1m]) > 1
		  )
		)`,
}

// targetIsDown needs no success, and two requests that went wrong, so one failure never pages. The
// cases are: failures that are a real share of the sends, where the rest may be long replies under
// way; hanging requests; and failures at a very low rate. A target is left alone for its first 90s.
// Once down, it stays so until it answers, through a lull or a failed scrape.
var targetIsDown = rule{
	record: "llmload:target_down:bool",
	expr: `
		group by (target) (
		  (
		    sum by (target) (llmload:failures:increase3m) >= 2
		    and sum by (target) (
		      llmload_errors_total{class!="auth"}
		        - last_over_time(llmload_errors_total{class!="auth"}[5m] offset 90s) >= 0
		      or llmload_errors_total{class!="auth"}
		    ) > 0
		    unless (
		      sum by (target) (increase(llmload_schedule_delay_seconds_count[90s]))
		        - sum by (target) (increase(llmload_requests_total{outcome="incomplete"}[90s]))
		      or sum by (target) (increase(llmload_schedule_delay_seconds_count[90s]))
		    ) > 4 * sum by (target) (llmload:failures:increase3m)
		  )
		  or sum by (target) (llmload:requests_hanging:sum) >= 2
		  or (sum by (target) (llmload:requests_hanging:sum) and sum by (target) (llmload:failures:increase3m))
		  or (
		    sum by (target) (
		      llmload_errors_total{class!="auth"}
		        - last_over_time(llmload_errors_total{class!="auth"}[5m] offset 30m) >= 0
		      or llmload_errors_total{class!="auth"}
		    ) >= 2
		    and sum by (target) (llmload:failures:increase3m)
		    and sum by (target) (
		      llmload_requests_total{outcome="success"}
		        - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 30m) >= 0
		      or llmload_requests_total{outcome="success"}
		    ) == 0
		    and on (target) llmload_target_replicas offset 10m
		  )
		)
		and sum by (target) (llmload:successes:increase90s) == 0
		and on (target) last_over_time(llmload_target_replicas[5m] offset 90s)
		or (
		  llmload:target_down:bool
		  and on (target) last_over_time(llmload_target_replicas[2m])
		  unless sum by (target) (llmload:successes:increase90s) > 0
		  unless sum by (target) (
		    llmload_errors_total{class="auth"} - last_over_time(llmload_errors_total{class="auth"}[5m] offset 90s) >= 0
		    or llmload_errors_total{class="auth"}
		  ) > 0
		  unless on (target) llmload_target_paused == 1
		  unless on (target) (llmload_target_replicas == 0 and on (target) llmload_target_scales_to_zero)
		)`,
}

var targetDownAlert = rule{
	alert:    "LLMLoadTargetDown",
	severity: critical,
	wait:     "15s",
	expr: `
		llmload:target_down:bool
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="down"})
		unless on (target) llmload_target_paused == 1`,
	summary: `{{ $labels.target }} is not answering`,
	description: `
		No request to {{ $labels.target }} has succeeded for <<duration "90s">> or more.
		<<- template "target's commonest failure" . ->>
		{{ with printf "sum(llmload:requests_hanging:sum{target=%q<<.KeptMatchers>>})"
		$labels.target<<.KeptValues>> | query }} {{ . | first | value }} are waiting with no output.{{ end }}
		<<- template "queue" .>>
		<<- template "hop" .>>
		<<- template "spare" .>>
		<<- template "link" .>>`,
}

var noReplicas = rule{
	alert:    "LLMLoadNoReplicas",
	severity: critical,
	wait:     "90s",
	expr: `
		(
		  max by (target) (llmload_target_replicas) == 0
		  unless on (target) llmload_target_scales_to_zero
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="down"})
		unless on (target) llmload_target_paused == 1`,
	summary: `{{ $labels.target }} has no replicas`,
	description: `
		Discovery has found {{ $value }} replicas of {{ $labels.target }} for <<duration "90s">> or more.
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

var replicaDown = rule{
	alert:    "LLMLoadReplicaDown",
	severity: warning,
	wait:     "3m",
	expr: `
		(
		  sum by (target, replica) (llmload:failures:increase3m{replica!=""}) >= 2
		  and on (target, replica) llmload:successes:increase90s == 0
		  unless on (target) llmload:target_down:bool
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
		unless on (target) llmload_target_paused == 1`,
	summary: `Replica {{ $labels.replica }} of {{ $labels.target }} is not answering`,
	description: `
		No request to {{ $labels.replica }} of {{ $labels.target }} has succeeded for over <<duration "3m">>,
		and {{ $value | printf "%.0f" }} failed in the last <<duration "3m">>.
		<<- template "replica's commonest failure" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}
