package alerts

// canaryGroup watches llmload itself. Only its death pages, since no other page can come after that.
// A process's own series are joined to llmload_target_replicas, which keeps those that the selector chooses.
var canaryGroup = group{
	name:     "llmload-canary",
	interval: "30s",
	rules: []rule{
		isLate,
		late,
		absent,
		lastPush,
		processDown,
		replicasUnprobed,
		discoveryFailing,
		sendingNothing,
		wentBlind,
		skipping,
		backedOff,
		paused,
		keyRefused,
		requestsIncomplete,
		reloadFailed,
		histogramsMissing,
	},
}

// isLate is 1 for a target while any process that probes it is late, and 0 otherwise.
var isLate = rule{
	record: "llmload:late:bool",
	expr: `
		group by (target) (
		  histogram_quantile(0.9,
		    sum by (target, job, instance, le) (increase(llmload_schedule_delay_seconds_bucket[2m]))
		  ) > {{.LateSeconds}}
		  or sum by (target, job, instance) (increase(llmload_requests_skipped_total{reason="late"}[2m]))
		    > 0.1 * sum by (target, job, instance) (increase(llmload_requests_total[2m]))
		  or (llmload_target_replicas and on (job, instance) rate(llmload_frozen_seconds_total[2m]) > 0.1)
		)
		or 0 * group by (target) (llmload_target_replicas)`,
}

var late = rule{
	alert:    "LLMLoadLate",
	severity: warning,
	expr: `
		sum_over_time(llmload:late:bool[30m]) * {{seconds "30s"}} >= {{seconds "5m"}}
		and max_over_time(llmload:late:bool[10m]) == 1
		unless on (target) llmload_target_paused == 1`,
	summary: `llmload is running late for {{ $labels.target }}`,
	description: `
		llmload was late for {{ $value | humanizeDuration }} of the last <<duration "30m">>.
		While it is, {{ $labels.target }} is not blamed for latency.
		<<- template "link" .>>`,
}

// absent waits longer than processDown, which says more and mutes it.
var absent = rule{
	alert:    "LLMLoadAbsent",
	severity: critical,
	wait:     "7m",
	expr:     `absent(llmload_target_replicas)`,
	summary:  `llmload is not reporting`,
	description: `
		Prometheus has had no series from llmload for <<duration "7m">>, so no other alert of it can fire.`,
}

// processDown reads the clock too, since a Pushgateway keeps serving a dead process's last figures.
// A pusher's stale markers count at once, so that this fires no later than the absent which it mutes.
var processDown = rule{
	alert:    "LLMLoadProcessDown",
	severity: critical,
	wait:     "5m",
	expr: `
		(
		  up == 0
		  or (
		    changes(llmload_clock_timestamp_seconds[2m]) == 0
		    and count_over_time(llmload_clock_timestamp_seconds[2m]) > 1
		  )
		)
		and on (job, instance) last_over_time(llmload_target_replicas[1d])
		or (
		  max without (target) (llmload:last_push:timestamp > 0)
		  unless on (pushed_as, instance) timestamp(llmload_pushing) > time() - {{seconds "2m"}}
		)`,
	summary: `
		<<template "process">>
		{{ with $labels.pushed_as }}({{ . }}) has stopped pushing{{ else }}cannot be scraped{{ end }}`,
	description: `
		{{ with $labels.pushed_as }}Nothing has come from <<template "process">> ({{ . }})
		since about {{ $value | humanizeTimestamp }},
		{{- else }}Scrapes of <<template "process">> have failed, or given the same old figures, for <<duration "5m">>,
		{{- end }} so the targets and replicas that only it probes are not watched.
		{{- if $labels.pushed_as }} If it is gone for good, run llmload retire with its push flags.{{ end }}`,
}

var replicasUnprobed = rule{
	alert:    "LLMLoadReplicasUnprobed",
	severity: warning,
	wait:     "10m",
	expr: `
		max by (target) (llmload_target_replicas) - (
		  count by (target) (group by (target, replica) (llmload_requests_in_flight))
		  or 0 * max by (target) (llmload_target_replicas)
		) > 0
		unless on (target) llmload_target_paused == 1`,
	summary: `Some replicas of {{ $labels.target }} are not probed`,
	description: `
		For <<duration "10m">>, no llmload process has probed {{ $value | printf "%.0f" }} of the replicas
		of {{ $labels.target }}.
		<<- template "link" .>>`,
}

// The window of discoveryFailing outlasts Prometheus's longest default refresh, and the wait outlasts the window.
var discoveryFailing = rule{
	alert:    "LLMLoadDiscoveryFailing",
	severity: warning,
	wait:     "10m",
	expr: `
		sum by (target) (increase(llmload_discovery_errors_total[6m])) > 0
		unless on (target) llmload_target_paused == 1`,
	summary: `The list of replicas or models of {{ $labels.target }} may be out of date`,
	description: `
		Discovery for {{ $labels.target }} keeps failing: {{ $value | printf "%.0f" }} times in the last
		<<duration "6m">>. New ones are not probed, and departed ones look down.
		<<- template "link" .>>`,
}

// sendingNothing waits until ten sends were due, unless the load has no rate. A pause has its own alert, as has
// a blind profile, which has stopped but for asking now and then for what the server refuses. A fleet that
// scales to zero is meant to get nothing while it sleeps.
var sendingNothing = rule{
	alert:    "LLMLoadSendingNothing",
	severity: warning,
	wait:     "5m",
	expr: `
		(
		  (
		    sum by (target, profile) (increase(llmload_requests_total[5m])) == 0
		    and sum by (target, profile) (avg_over_time(llmload_configured_requests_per_second[5m]))
		      * {{seconds "5m"}} >= 10
		    and on (target, profile) llmload_configured_requests_per_second offset 5m
		  )
		  or (
		    sum by (target, profile) (increase(llmload_requests_total[1h])) == 0
		    and sum by (target, profile) (avg_over_time(llmload_configured_requests_per_second[1h]))
		      * {{seconds "1h"}} >= 10
		    and on (target, profile) llmload_configured_requests_per_second offset 1h
		  )
		  or (
		    sum by (target, profile) (increase(llmload_requests_total[5m])) == 0
		    unless on (target, profile) llmload_configured_requests_per_second
		  )
		)
		and sum by (target, profile) (llmload_requests_in_flight) == 0
		unless sum by (target, profile) (increase(llmload_requests_skipped_total{reason="blind"}[1h])) > 0
		unless on (target) (
		  increase(llmload_requests_skipped_total{reason="asleep"}[1h]) > 0 and on (target) llmload_target_scales_to_zero
		)
		unless on (target) (llmload_target_replicas and on (job, instance) llmload_paused == 1)
		unless on (target) llmload_target_paused == 1`,
	summary: `llmload is sending nothing to {{ $labels.target }}`,
	description: `
		No request to {{ $labels.target }} (profile {{ $labels.profile }}) has been sent or has ended
		for <<duration "10m">> or more, though some were due.
		<<- template "link" .>>`,
}

// wentBlind leaves alone what could never be watched, and a server that is not answering at all.
// A gateway's failures have no replica, and are set against the successes of all its backends.
// A router's page can pass for one server's at first, so serverMetricsMixed alone judges that.
// A model that has left one process's lists is not gone while another probes it.
var wentBlind = rule{
	alert:    "LLMLoadWentBlind",
	severity: warning,
	wait:     "10m",
	expr: `
		(
		  group by (target, what, reason) (
		    llmload_blind{reason!="mixed_metrics"}
		    and on (target, model, profile, what) last_over_time(llmload_watched[1d])
		    unless on (target, model) llmload:model_failing:bool
		  )
		  or group by (target, model, what, reason) (
		    llmload_blind{what="model", reason="gone"} unless on (target, model) llmload_profile_info
		  )
		)
		unless on (target) (
		  llmload:failures:increase3m and on (target, replica) llmload:successes:increase90s == 0
		  unless on (target, replica) sum by (target) (llmload:successes:increase90s) > 0
		)
		unless on (target) llmload_target_paused == 1`,
	summary: `
		{{ if $labels.model }}{{ $labels.target }} no longer lists model {{ $labels.model }}{{
		else }}llmload can no longer watch {{ $labels.what }} on {{ $labels.target }}{{ end }}`,
	description: `
		For <<duration "10m">>, {{ if $labels.model }}{{ $labels.target }} has not listed {{ $labels.model }}, which
		llmload was probing. Unless it was retired on purpose, its users are failing.{{
		else }}llmload has been unable to watch {{ $labels.what }} on {{ $labels.target }},
		which it could in the last day. The reason is {{ $labels.reason }}.{{ end }}
		<<- template "link" .>>`,
}

// skipping says nothing of the places in flight that a hung model takes.
var skipping = rule{
	alert:    "LLMLoadSkipping",
	severity: warning,
	wait:     "10m",
	expr: `
		sum by (target, profile, reason) (
		  increase(llmload_requests_skipped_total{reason=~"max_in_flight|budget|unready"}[5m])
		  unless (llmload_requests_skipped_total{reason="max_in_flight"} and on (target) llmload:model_failing:bool)
		)
		/ on (target, profile) group_left () (
		  sum by (target, profile) (increase(llmload_requests_skipped_total[5m]))
		  + sum by (target, profile) (increase(llmload_requests_total[5m]))
		) > {{.SkipRatio}}
		unless on (target) llmload:target_down:bool
		unless on (target) llmload_target_paused == 1`,
	summary: `llmload is skipping requests to {{ $labels.target }}`,
	description: `
		{{ $value | humanizePercentage }} of the planned requests to {{ $labels.target }}
		(profile {{ $labels.profile }}) are skipped for {{ $labels.reason }}.
		It has been over <<percent .SkipRatio>> for <<duration "10m">>.
		<<- template "link" .>>`,
}

var backedOff = rule{
	alert:    "LLMLoadBackedOff",
	severity: warning,
	wait:     "30m",
	expr: `
		sum by (target, profile, reason) (
		  increase(llmload_requests_skipped_total{reason="backoff"}[5m])
		  unless on (target, model) llmload:model_failing:bool
		)
		/ on (target, profile) group_left () (
		  sum by (target, profile) (increase(llmload_requests_skipped_total[5m]))
		  + sum by (target, profile) (increase(llmload_requests_total[5m]))
		) > 0.5
		unless on (target) llmload:target_down:bool
		unless on (target) llmload_target_paused == 1`,
	summary: `llmload has long been backing off from {{ $labels.target }}`,
	description: `
		{{ $value | humanizePercentage }} of the planned requests to {{ $labels.target }}
		(profile {{ $labels.profile }}) are skipped for {{ $labels.reason }}.
		It has been over 50% for <<duration "30m">>.
		<<- template "link" .>>`,
}

var paused = rule{
	alert:    "LLMLoadPaused",
	severity: warning,
	wait:     "1h",
	expr:     `llmload_paused == 1 and on (job, instance) llmload_target_replicas`,
	summary:  `<<template "process">> is paused`,
	description: `
		<<template "process">> has been paused for <<duration "1h">>, and sees no outage until it is resumed.`,
}

// keyRefused also sees a share of the requests refused, but not that of a model which is refused altogether.
var keyRefused = rule{
	alert:    "LLMLoadKeyRefused",
	severity: warning,
	wait:     "2m",
	expr: `
		(
		  llmload:key_refused:bool
		  or (sum by (target) (
		    increase(llmload_errors_total{class="auth"}[10m])
		    unless on (target, model) (
		      llmload:unanswered:sum{class="auth"} or last_over_time(llmload:model_failing:bool[10m])
		    )
		  ) >= 2)
		  / sum by (target) (increase(llmload_requests_total{outcome!="incomplete"}[10m])) > 0.25
		)
		and on (target) last_over_time(llmload_target_replicas[2m])
		unless on (target) llmload_target_paused == 1`,
	summary: `{{ $labels.target }} refuses llmload's key`,
	description: `
		{{ $value | humanizePercentage }} of the latest requests to {{ $labels.target }} were refused for its key or
		its account. They say nothing of the server's health.
		<<- template "link" .>>`,
}

// The wait of requestsIncomplete outlasts the window, and so the few refusals by which llmload learns what a
// server takes. Those of a start from zero are expected.
var requestsIncomplete = rule{
	alert:    "LLMLoadRequestsIncomplete",
	severity: warning,
	wait:     "15m",
	expr: `
		(
		  sum by (target) (
		    sum by (target, profile) (increase(llmload_requests_total{outcome="incomplete"}[10m]))
		    unless sum by (target, profile) (increase(llmload_requests_skipped_total{reason="blind"}[1h])) > 0
		  ) >= 2
		)
		/ sum by (target) (increase(llmload_requests_total[10m])) > 0.1
		unless on (target) (
		  llmload_target_scales_to_zero and on (target) (
		    min_over_time(llmload_target_replicas[25m]) == 0
		    or increase(llmload_requests_skipped_total{reason="asleep"}[10m]) > 0
		  )
		)
		unless on (target) llmload_target_paused == 1`,
	summary: `llmload cannot complete its requests to {{ $labels.target }}`,
	description: `
		{{ $value | humanizePercentage }} of the requests to {{ $labels.target }} ended through llmload's own trouble
		in the last <<duration "10m">>.
		<<- template "link" .>>`,
}

var reloadFailed = rule{
	alert:    "LLMLoadReloadFailed",
	severity: warning,
	wait:     "5m",
	expr:     `llmload_config_last_reload_successful == 0 and on (job, instance) llmload_target_replicas`,
	summary:  `<<template "process">> could not load its config`,
	description: `
		For <<duration "5m">>, <<template "process">> has run on an older config than the one in its file.`,
}

// histogramsMissing counts edges, since a histogram that is only native still has a +Inf bucket in a text scrape.
var histogramsMissing = rule{
	alert:    "LLMLoadHistogramsMissing",
	severity: warning,
	wait:     "10m",
	expr: `
		sum by (target) (increase(llmload_requests_total{outcome="success"}[10m])) > 0
		{{- if .NativeHistograms}}
		unless group by (target) (histogram_count(llmload_request_duration_seconds))
		{{- else}}
		unless count by (target) (group by (target, le) (llmload_request_duration_seconds_bucket)) > 1
		{{- end}}
		unless on (target) llmload_target_paused == 1`,
	summary: `
		Prometheus has no <<if .NativeHistograms>>native<<else>>classic<<end>> histograms for {{ $labels.target }}`,
	description: `
		{{ $value | printf "%.0f" }} requests to {{ $labels.target }} succeeded in the last <<duration "10m">>,
		but the <<if .NativeHistograms>>native<<else>>classic<<end>> histograms that these rules read are absent,
		so no latency alert can fire.
		Try llmload rules --histograms=<<if .NativeHistograms>>classic<<else>>native<<end>>.
		<<- template "link" .>>`,
}
