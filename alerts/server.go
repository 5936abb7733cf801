package alerts

// Each process of a redundant pair exports the same server figures, so they are never added up
// before max has made them one.
const perEngine = "target, replica, model, engine"

// serverRules watch what a server says of itself.
func (b builder) serverRules() []rule {
	return []rule{
		b.alert(alert{
			name: "LLMLoadQueueFull", severity: warning, wait: "5m",
			expr:        `max by (` + perEngine + `) (quantile_over_time(0.5, llmload_server_requests_waiting[5m])) > ` + number(float64(b.Waiting)),
			summary:     "Requests are queueing on " + theServer,
			description: theCount + " requests or more were waiting on " + theServer + " for half of the last 5m.",
		}),
		b.alert(alert{
			name: "LLMLoadKVCacheFull", severity: warning, wait: "5m",
			expr:        `max by (` + perEngine + `) (quantile_over_time(0.5, llmload_server_kv_cache_usage_ratio[5m])) > ` + number(b.KVCacheUsage),
			summary:     "The KV cache of " + theServer + " is full",
			description: "The KV cache of " + theServer + " was " + theShare + " full or more for half of the last 5m.",
		}),
		b.flattering(),
		b.alert(alert{
			name: "LLMLoadServerMetricsDown", severity: warning, wait: "15m",
			expr: `
				max by (target, replica) (llmload_server_up) == 0
				unless on (target, replica) (llmload:failures:increase3m and on (target, replica) llmload:successes:increase90s == 0)`,
			summary:     "The metrics of " + theServer + " cannot be read",
			description: "Scrapes of " + theServer + " have failed for 15m although its requests do not, so its queue and cache are not watched.",
		}),
		b.alert(alert{
			name: "LLMLoadServerMetricsMixed", severity: info, wait: "15m",
			expr:        `max by (target, replica) (llmload_server_mixed_replicas) == 1`,
			summary:     "The metrics of " + theServer + " come from several replicas",
			description: "For 15m, scrapes of " + theServer + " have landed on different replicas, so its figures are withheld.",
		}),
	}
}

// flattering prefers the count that comes with each reply. Many servers send none, and then it
// takes the server's own hits, less all that other clients could have had. It is only info, since
// a profile may share prefixes on purpose. Probes always do, and time nothing, so they count as other clients.
func (b builder) flattering() rule {
	timed := "(" + count("llmload_prompt_tokens_total", "15m", perProfile) +
		" unless on (" + perProfile + `) llmload_checks_total{check=~"fingerprint|known_answer"})`
	sent := "sum by (target) " + timed
	server := func(counter string) string {
		return "sum by (target) (max by (" + perEngine + ") (increase(" + counter + "[15m])))"
	}
	return b.alert(alert{
		name: "LLMLoadPrefixCacheFlattering", severity: info, wait: "15m",
		expr: `
			(
			  ` + count("llmload_cached_prompt_tokens_total", "15m", perProfile) + `
			  / (` + timed + ` > 0)
			  or on (target) (
			    ` + server("llmload_server_prefix_cache_hits_total") + `
			    - clamp_min(` + server("llmload_server_prefix_cache_queries_total") + ` - ` + sent + `, 0)
			  ) / (` + sent + ` > 0)
			) > ` + number(b.CachedRatio),
		summary:     "The prefix cache of " + theTarget + " is flattering the canary",
		description: theShare + " of the prompt tokens sent to " + theTarget + "{{ with $labels.profile }} (profile {{ . }}){{ end }} came from its prefix cache in the last 15m, so TTFT leaves out most of the prefill.",
	})
}
