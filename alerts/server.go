package alerts

// serverGroup watches what a server says of itself. Each process of a redundant pair exports the same figures,
// so they are never added up before max has made them one.
var serverGroup = group{
	name:     "llmload-server",
	interval: "1m",
	rules: []rule{
		queueFull,
		kvCacheFull,
		prefixCacheFlattering,
		serverMetricsDown,
		serverMetricsMixed,
	},
}

var queueFull = rule{
	alert:    "LLMLoadQueueFull",
	severity: warning,
	wait:     "5m",
	expr: `
		max by (target, replica, model, engine) (quantile_over_time(0.5, llmload_server_requests_waiting[5m]))
		> {{.Waiting}}
		unless on (target) llmload_target_paused == 1`,
	summary: `Requests are queueing on <<template "server">>`,
	description: `
		{{ $value | printf "%.0f" }} requests or more were waiting on <<template "server">>
		for half of the last <<duration "5m">>.
		<<- template "link" .>>`,
}

var kvCacheFull = rule{
	alert:    "LLMLoadKVCacheFull",
	severity: warning,
	wait:     "5m",
	expr: `
		max by (target, replica, model, engine) (quantile_over_time(0.5, llmload_server_kv_cache_usage_ratio[5m]))
		> {{.KVCacheUsage}}
		unless on (target) llmload_target_paused == 1`,
	summary: `The KV cache of <<template "server">> is full`,
	description: `
		The KV cache of <<template "server">> was {{ $value | humanizePercentage }} full or more
		for half of the last <<duration "5m">>.
		<<- template "link" .>>`,
}

// prefixCacheFlattering prefers the count that comes with each reply. Many servers send none, and then it
// takes the server's own hits, less all that other clients could have had. It is only info, since
// a profile may share prefixes on purpose. Probes always do, and time nothing, so they count as other clients.
var prefixCacheFlattering = rule{
	alert:    "LLMLoadPrefixCacheFlattering",
	severity: info,
	wait:     "15m",
	expr: `
		(
		  sum by (target, profile) (increase(llmload_cached_prompt_tokens_total[15m]))
		  / ((
		    sum by (target, profile) (increase(llmload_prompt_tokens_total[15m]))
		    unless on (target, profile) llmload_checks_total{check=~"fingerprint|known_answer|prefix_cache"}
		  ) > 0)
		  or on (target) (
		    sum by (target) (
		      max by (target, replica, model, engine) (increase(llmload_server_prefix_cache_hits_total[15m]))
		    )
		    - clamp_min(
		      sum by (target) (
		        max by (target, replica, model, engine) (increase(llmload_server_prefix_cache_queries_total[15m]))
		      )
		      - sum by (target) (
		        sum by (target, profile) (increase(llmload_prompt_tokens_total[15m]))
		        unless on (target, profile) llmload_checks_total{check=~"fingerprint|known_answer|prefix_cache"}
		      ),
		      0
		    )
		  )
		  / (sum by (target) (
		    sum by (target, profile) (increase(llmload_prompt_tokens_total[15m]))
		    unless on (target, profile) llmload_checks_total{check=~"fingerprint|known_answer|prefix_cache"}
		  ) > 0)
		) > {{.CachedRatio}}
		unless on (target) llmload_target_paused == 1`,
	summary: `The prefix cache of {{ $labels.target }} is flattering the canary`,
	description: `
		{{ $value | humanizePercentage }} of the prompt tokens sent to
		{{ $labels.target }}{{ with $labels.profile }} (profile {{ . }}){{ end }} came from its prefix cache
		in the last <<duration "15m">>, so TTFT leaves out most of the prefill.
		<<- template "link" .>>`,
}

var serverMetricsDown = rule{
	alert:    "LLMLoadServerMetricsDown",
	severity: warning,
	wait:     "15m",
	expr: `
		max by (target, replica) (llmload_server_up) == 0
		unless on (target, replica) (
		  llmload:failures:increase3m and on (target, replica) llmload:successes:increase90s == 0
		  unless on (target, replica) sum by (target) (llmload:successes:increase90s) > 0
		)
		unless on (target) llmload_target_paused == 1`,
	summary: `The metrics of <<template "server">> cannot be read`,
	description: `
		Scrapes of <<template "server">> have failed for <<duration "15m">> although its requests do not,
		so its queue and cache are not watched.
		<<- template "link" .>>`,
}

// A router whose page has always been mixed raises nothing: llmload_blind tells of that.
var serverMetricsMixed = rule{
	alert:    "LLMLoadServerMetricsMixed",
	severity: info,
	wait:     "15m",
	expr: `
		max by (target, replica) (llmload_server_mixed_replicas) == 1
		and on (target, replica) avg_over_time(llmload_server_mixed_replicas[1d]) < 0.5
		unless on (target) llmload_target_paused == 1`,
	summary: `The metrics of <<template "server">> come from several replicas`,
	description: `
		For <<duration "15m">>, scrapes of <<template "server">> have landed on different replicas,
		so its figures are withheld.
		<<- template "link" .>>`,
}
