package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

const noServerMetrics = "The server does not export this"

var serversRow = row{
	title: "What the servers say",
	lines: [][]panel{
		{requestsRunning, requestsWaiting, kvCacheInUse, preemptions},
		{queueTime, outputTokens, prefixCacheHits, metricsUnreadable},
	},
}

var requestsRunning = panel{
	title:       "Requests running",
	description: "Requests in the batch, from all clients.",
	unit:        units.Short,
	empty:       noServerMetrics,
	queries: []query{{
		expr: `
			sum by (target, replica) (max by (target, replica, model, engine) (
			  llmload_server_requests_running{target=~"$target", replica=~"$replica"}
			))`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

var requestsWaiting = panel{
	title:       "Requests waiting",
	description: "Requests in the queue. A queue that stays is a server at its limit.",
	unit:        units.Short,
	empty:       noServerMetrics,
	queries: []query{{
		expr: `
			sum by (target, replica) (max by (target, replica, model, engine) (
			  llmload_server_requests_waiting{target=~"$target", replica=~"$replica"}
			))`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

var kvCacheInUse = panel{
	title:       "KV cache in use",
	description: "The fullest of a replica's engines. Near 100%, requests queue or are preempted.",
	unit:        units.PercentUnit,
	empty:       noServerMetrics,
	queries: []query{{
		expr: `
			max by (target, replica) (llmload_server_kv_cache_usage_ratio{target=~"$target", replica=~"$replica"})`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

var preemptions = panel{
	title:       "Preemptions",
	description: "Requests taken out of the batch each second. Their streams pause.",
	unit:        units.OpsPerSecond,
	empty:       noServerMetrics,
	queries: []query{{
		expr: `
			sum by (target, replica) (max by (target, replica, model, engine) (
			  rate(llmload_server_preemptions_total{target=~"$target", replica=~"$replica"}[$__rate_interval])
			))`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

var queueTime = panel{
	title:       "Time in the queue",
	description: "Mean over all the server's traffic.",
	unit:        units.Seconds,
	empty:       noServerMetrics,
	queries: []query{{
		expr: `
			sum by (target, replica) (
			  increase(llmload_server_queue_time_seconds_sum{target=~"$target", replica=~"$replica"}[$__rate_interval])
			)
			/ (sum by (target, replica) (increase(
			  llmload_server_queue_time_seconds_count{target=~"$target", replica=~"$replica"}[$__rate_interval]
			)) > 0)`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

var outputTokens = panel{
	title:       "Output tokens a second",
	description: "Tokens generated for all clients.",
	unit:        units.Short,
	empty:       noServerMetrics,
	queries: []query{{
		expr: `
			sum by (target, replica) (max by (target, replica, model, engine) (
			  rate(llmload_server_output_tokens_total{target=~"$target", replica=~"$replica"}[$__rate_interval])
			))`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

var prefixCacheHits = panel{
	title:       "Prefix cache hits",
	description: "Share of all clients' prompt tokens that were found in the cache.",
	unit:        units.PercentUnit,
	empty:       noServerMetrics,
	queries: []query{{
		expr: `
			sum by (target, replica) (max by (target, replica, model, engine) (
			  rate(llmload_server_prefix_cache_hits_total{target=~"$target", replica=~"$replica"}[$__rate_interval])
			))
			/ (sum by (target, replica) (max by (target, replica, model, engine) (
			  rate(llmload_server_prefix_cache_queries_total{target=~"$target", replica=~"$replica"}[$__rate_interval])
			)) > 0)`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

var metricsUnreadable = panel{
	title:       "Metrics unreadable",
	description: "1 while llmload cannot scrape the server. The other panels of this row then have gaps.",
	unit:        units.Short,
	empty:       "All can be read",
	queries: []query{{
		expr:   `1 - max by (target, replica) (llmload_server_up{target=~"$target", replica=~"$replica"}) > 0`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}
