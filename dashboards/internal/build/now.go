package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

// nowRow is the first screen: is it broken, since when, for whom, and whose doing is that?
var nowRow = row{
	title: "Now",
	lines: [][]panel{
		{worstTargets, firingAlerts, worstReplicas},
		{modelStates, modelsOverTime},
		{failures, slowFirstTokens, longestQueue, lateness},
	},
}

// worstTargets counts failures too, since a profile with no SLO can still fail.
var worstTargets = panel{
	title:       "Is it broken? Failed or missed an SLO, in 5 min",
	description: "Share of the last five minutes' requests that failed or missed an SLO, on the five worst targets.",
	unit:        units.PercentUnit,
	look:        list("green", from(0.01, "orange"), from(0.1, "red")),
	queries: []query{{
		expr: `
			topk(5, max by (target) (
			  sum by (target, slo) (rate(
			    llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile", result="missed"}[5m]
			  ))
			  / (sum by (target, slo) (
			    rate(llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[5m])
			  ) > 0)
			  or sum by (target) (increase(
			    llmload_errors_total{target=~"$target", model=~"$model", profile=~"$profile", class!="auth"}[5m]
			  ))
			  / (sum by (target) (increase(llmload_requests_total{
			    target=~"$target", model=~"$model", profile=~"$profile", outcome!="incomplete"
			  }[5m])) > 0)
			))`,
		legend:  "{{target}}",
		instant: true,
	}},
}

var firingAlerts = panel{
	title: "Since when? Firing alerts",
	description: `
		How long the trouble behind each firing alert has lasted, for the five oldest. It needs llmload's rules.`,
	unit:  units.Seconds,
	look:  list("red"),
	empty: "No alert is firing",
	queries: []query{{
		expr: `
			topk(5, time() - min by (alertname, target) (
			  ALERTS_FOR_STATE{alertname=~"LLMLoad.*", target=~"$target|"}
			  and ignoring (alertstate) ALERTS{alertname=~"LLMLoad.*", target=~"$target|", alertstate="firing"}
			))`,
		legend:  "{{alertname}} {{target}}",
		instant: true,
	}},
}

var worstReplicas = panel{
	title:       "For whom? The worst replicas",
	description: "The same share on the five worst replicas, of those that have any.",
	unit:        units.PercentUnit,
	look:        list("green", from(0.01, "orange"), from(0.1, "red")),
	empty:       "Nobody",
	queries: []query{{
		expr: `
			topk(5, max by (target, replica) (
			  sum by (target, replica, slo) (rate(
			    llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile", result="missed"}[5m]
			  ))
			  / (sum by (target, replica, slo) (
			    rate(llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[5m])
			  ) > 0)
			  or sum by (target, replica) (increase(
			    llmload_errors_total{target=~"$target", model=~"$model", profile=~"$profile", class!="auth"}[5m]
			  ))
			  / (sum by (target, replica) (increase(llmload_requests_total{
			    target=~"$target", model=~"$model", profile=~"$profile", outcome!="incomplete"
			  }[5m])) > 0)
			) > 0 unless on (target, replica) group by (target) (
			  llmload_requests_in_flight{target=~"$target", replica!=""}
			))`,
		legend:  "{{target}} {{replica}}",
		instant: true,
	}},
}

var failures = panel{
	title:       "The server? Failures",
	description: "Share of requests that failed, by class. Those of the class auth are the canary's own trouble.",
	unit:        units.PercentUnit,
	empty:       "No failures",
	queries: []query{{
		expr: `
			sum by (target, class) (
			  increase(llmload_errors_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval])
			)
			/ on (target) group_left () (sum by (target) (
			  increase(llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval])
			) > 0) > 0`,
		legend: "{{target}} {{class}}",
		worst:  true,
	}},
}

var slowFirstTokens = panel{
	title:       "The server? TTFT, 90th percentile",
	description: "A rise with no queue beside it is the server's own.",
	unit:        units.Seconds,
	queries: []query{{
		expr: `
			histogram_quantile(0.9,
			  sum by (target, le) (increase(llmload_time_to_first_token_seconds_bucket{
			    target=~"$target", model=~"$model", profile=~"$profile"
			  }[$__rate_interval]))
			)`,
		legend: "{{target}}",
		worst:  true,
	}},
}

var longestQueue = panel{
	title:       "Its load? Longest queue",
	description: "Requests that wait for any one engine. A rise with latency is an overload.",
	unit:        units.Short,
	look:        lines().Min(0).AxisSoftMax(10),
	empty:       noServerMetrics,
	queries: []query{{
		expr:   `max by (target) (llmload_server_requests_waiting{target=~"$target"})`,
		legend: "{{target}}",
		worst:  true,
	}},
}

var lateness = panel{
	title:       "The canary? Its lateness",
	description: "The 90th percentile of how late llmload sent. Above 20 ms, doubt the other panels.",
	unit:        units.Seconds,
	look:        lines().Min(0).AxisSoftMax(0.02),
	queries: []query{{
		expr: `
			histogram_quantile(0.9,
			  sum by (instance, le) (increase(llmload_schedule_delay_seconds_bucket{
			    target=~"$target", model=~"$model", profile=~"$profile"
			  }[$__rate_interval]))
			)`,
		legend: "{{instance}}",
	}},
}
