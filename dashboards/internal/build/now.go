package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"github.com/llmload/llmload/internal/promql"
)

// nowRow is the first screen: is it broken, since when, for whom, and whose doing is that?
func nowRow(h promql.Histograms) row {
	failed := func(by string) string {
		return ratio(rate(canary("llmload_errors_total", `class!="auth"`), "5m", by), rate(canary("llmload_requests_total", `outcome!="incomplete"`), "5m", by))
	}
	// A profile with no SLO can still fail.
	bad := func(by string) string {
		missed := ratio(rate(canary("llmload_slo_requests_total", `result="missed"`), "5m", by+", slo"), rate(canary("llmload_slo_requests_total"), "5m", by+", slo"))
		return "max by (" + by + ") (" + missed + " or " + failed(by) + ")"
	}
	const alerts = `{alertname=~"LLMLoad.*", target=~"$target|"`
	shares := colours("green", from(0.01, "orange"), from(0.1, "red"))
	return row{title: "Now", lines: [][]panel{{
		list("Is it broken? Failed or missed an SLO, in 5 min", "Share of the last five minutes' requests that failed or missed an SLO, on the five worst targets.",
			units.PercentUnit, atEnd("topk(5, "+bad("target")+")", "{{target}}"), shares),
		list("Since when? Firing alerts", "How long the trouble behind each firing alert has lasted, for the five oldest. It needs llmload's rules.", units.Seconds,
			atEnd(`topk(5, time() - min by (alertname, target) (ALERTS_FOR_STATE`+alerts+`} and ignoring (alertstate) ALERTS`+alerts+`, alertstate="firing"}))`, "{{alertname}} {{target}}"),
			colours("red")).orElse("No alert is firing"),
		list("For whom? The worst replicas", "The same share on the five worst replicas, of those that have any.", units.PercentUnit,
			atEnd("topk(5, "+bad(perReplica)+" > 0)", replicaName), shares).orElse("Nobody"),
	}, {
		graph("The server? Failures", "Failed requests by class. Those of the class auth are the canary's own trouble.", units.RequestsPerSecond,
			overTime(worst(rate(canary("llmload_errors_total"), interval, "target, class")+" > 0"), "{{target}} {{class}}")).orElse("No failures"),
		graph("The server? TTFT, 90th percentile", "A rise with no queue beside it is the server's own.", units.Seconds,
			overTime(worst(h.Quantile(0.9, canary(ttft), interval, "target")), "{{target}}")),
		graph("Its load? Longest queue", "Requests that wait for any one engine. A rise with latency is an overload.", units.Short,
			overTime(worst("max by (target) ("+ofTarget("llmload_server_requests_waiting")+")"), "{{target}}")).drawnAs(lines().Min(0).AxisSoftMax(10)).orElse(noServerMetrics),
		graph("The canary? Its lateness", "The 90th percentile of how late llmload sent. Above 20 ms, doubt the other panels.", units.Seconds,
			overTime(h.Quantile(0.9, canary("llmload_schedule_delay_seconds"), interval, "instance"), "{{instance}}")).drawnAs(lines().Min(0).AxisSoftMax(0.02)),
	}}}
}
