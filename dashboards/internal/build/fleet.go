package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"github.com/llmload/llmload/internal/promql"
)

const noServerMetrics = "The server does not export this"

func fleetBoard(h promql.Histograms) board {
	return board{
		uid: "llmload-fleet", title: "llmload / Fleet", from: "now-3h",
		description: "Replicas side by side, what the servers say of themselves, and the canary's own health.",
		variables:   []*dashboard.QueryVariableBuilder{variable("replica", "Replica", ofTarget("llmload_requests_in_flight"))},
		rows: []row{
			{title: "Replicas, as the canary sees them (each graph shows its eight highest)", lines: replicaPanels(h)},
			{title: "What the servers say", lines: serverPanels()},
			{title: "The canary's own health", lines: [][]panel{canaryFigures(), canaryGraphs(h)}},
		},
	}
}

func replicaPanels(h promql.Histograms) [][]panel {
	median := func(title, histogram string) panel {
		return graph(title, "One line apart from the others is a sick replica; all moving together is load or a rollout.", units.Seconds,
			overTime(worst(h.Quantile(0.5, canary(histogram, onReplicas), interval, perModel+", replica")), replicaName+" {{profile}}"))
	}
	share := func(counter, part, whole string) string {
		return worst(ratio(rate(canary(counter, onReplicas, part), interval, perReplica), rate(canary(counter, onReplicas, whole), interval, perReplica)))
	}
	return [][]panel{
		{median("Median time to first token", ttft), median("Median time per output token", tpot)},
		{
			graph("Failed requests", "Share of each replica's requests that failed.", units.PercentUnit,
				overTime(share("llmload_requests_total", `outcome="error"`, `outcome!="incomplete"`), replicaName)),
			graph("Wrong answers", "Share of each replica's judged answers that failed a check.", units.PercentUnit,
				overTime(share("llmload_checks_total", `result="fail"`, `result!="inconclusive"`), replicaName)).orElse("No profile has checks"),
			graph("Requests in flight", "The canary's requests that have not ended. They pile up on a hung replica before any of them fails.", units.Short,
				overTime(worst("sum by ("+perReplica+") ("+canary("llmload_requests_in_flight", onReplicas)+")"), replicaName)),
			graph("Replicas", "Replicas that discovery has found, and those that some llmload process probes.", units.Short,
				overTime("max by (target) ("+ofTarget("llmload_target_replicas")+")", "{{target}} found"),
				overTime("count by (target) (group by ("+perReplica+") ("+ofTarget("llmload_requests_in_flight")+"))", "{{target}} probed"),
			),
		},
	}
}

func serverPanels() [][]panel {
	series := func(name string) string { return ofTarget("llmload_server_"+name, onReplicas) }
	total := func(name string) string {
		return "sum by (" + perReplica + ") (max by (target, replica, model, engine) (" + series(name) + "))"
	}
	perSecond := func(name string) string { return serverRate(series(name), perReplica) }
	server := func(title, description, unit, expr string) panel {
		return graph(title, description, unit, overTime(worst(expr), replicaName)).orElse(noServerMetrics)
	}
	return [][]panel{
		{
			server("Requests running", "Requests in the batch, from all clients.", units.Short, total("requests_running")),
			server("Requests waiting", "Requests in the queue. A queue that stays is a server at its limit.", units.Short, total("requests_waiting")),
			server("KV cache in use", "The fullest of a replica's engines. Near 100%, requests queue or are preempted.", units.PercentUnit, "max by ("+perReplica+") ("+series("kv_cache_usage_ratio")+")"),
			server("Preemptions", "Requests taken out of the batch each second. Their streams pause.", units.OpsPerSecond, perSecond("preemptions_total")),
		},
		{
			server("Time in the queue", "Mean over all the server's traffic.", units.Seconds, serverMean(series("queue_time_seconds"), perReplica)),
			server("Output tokens a second", "Tokens generated for all clients.", units.Short, perSecond("output_tokens_total")),
			server("Prefix cache hits", "Share of all clients' prompt tokens that were found in the cache.", units.PercentUnit, ratio(perSecond("prefix_cache_hits_total"), perSecond("prefix_cache_queries_total"))),
			server("Metrics unreadable", "1 while llmload cannot scrape the server. The other panels of this row then have gaps.", units.Short, "1 - max by ("+perReplica+") ("+series("up")+") > 0").orElse("All can be read"),
		},
	}
}

func canaryFigures() []panel {
	each := func(expr string) string { return "max by (instance) (" + process(expr) + ")" }
	return []panel{
		figure("Since the last success", "Time since a request to each target last succeeded. A target that has never answered shows decades.", units.Seconds,
			atEnd("time() - max by (target) ("+canary("llmload_last_success_timestamp_seconds")+")", "{{target}}"), colours("green", from(120, "red"))),
		figure("Config loaded", "Whether each process could load its config file at the latest attempt.", units.BoolYesNo,
			atEnd(each("llmload_config_last_reload_successful"), "{{instance}}"), colours("red", from(1, "green"))),
		figure("Paused", "A paused process sends nothing, and sees no outage.", units.BoolYesNo,
			atEnd(each("llmload_paused"), "{{instance}}"), colours("green", from(1, "orange"))),
		figure("Frozen", "Time within the range in which each process did not run, or waited long behind its own work.", units.Seconds,
			atEnd(each("increase(llmload_frozen_seconds_total[$__range])"), "{{instance}}"), colours("green", from(1, "orange"))),
	}
}

func canaryGraphs(h promql.Histograms) []panel {
	const delay = "llmload_schedule_delay_seconds"
	return []panel{
		graph("Planned and ended", "The configured rate beside the real one. A load with a fixed concurrency has no planned rate.", units.RequestsPerSecond,
			overTime("sum by (target) ("+canary("llmload_configured_requests_per_second")+")", "{{target}} planned"),
			overTime(rate(canary("llmload_requests_total"), interval, "target"), "{{target}} ended"),
		),
		graph("Skipped by reason", "Planned requests that were not sent.", units.RequestsPerSecond,
			overTime(rate(canary("llmload_requests_skipped_total"), interval, "reason"), "{{reason}}")),
		graph("Schedule delay", "The 90th percentile of how late llmload sent. Above 20 ms it is short of CPU, and its timings are too high.", units.Seconds,
			overTime(h.Quantile(0.9, canary(delay), interval, "instance"), "{{instance}}")),
	}
}
