package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"github.com/llmload/llmload/internal/promql"
)

const (
	ttft = "llmload_time_to_first_token_seconds"
	tpot = "llmload_time_per_output_token_seconds"
	itl  = "llmload_inter_token_latency_seconds"
)

func latencyBoard(h promql.Histograms) board {
	percentiles := func(title, description, histogram string) panel {
		at := func(q float64) string { return h.Quantile(q, canary(histogram), interval, perModel) }
		return graph(title, description+" At a canary's rate, p99 rests on one or two requests: trust the median.", units.Seconds,
			overTime(at(0.5), modelName+" p50"), overTime(at(0.9), modelName+" p90"), overTime(at(0.99), modelName+" p99").Exemplar(true))
	}
	spread := func(title, histogram string) panel {
		return distribution(title, "Where the chosen requests fell. Each dot is an exemplar, with a request id and a trace id. Choose one profile if their bucket edges differ.",
			h.Buckets(canary(histogram), interval, ""))
	}
	return board{
		uid: "llmload-latency", title: "llmload / Latency", from: "now-3h",
		description: "What the canary felt, and where the time went.",
		rows: []row{
			{title: "What a user would have felt", lines: [][]panel{
				{percentiles("Time to first token", "From the send to the first output, connecting included.", ttft), spread("Time to first token, distribution", ttft)},
				{percentiles("Time per output token", "From the first output to the last, for each token after the first.", tpot), spread("Time per output token, distribution", tpot)},
				{
					percentiles("Request duration", "From the send to the end of a successful reply.", "llmload_request_duration_seconds"),
					percentiles("Gap between outputs", "A high p99 over a flat median is a stream that stutters.", itl),
					percentiles("Time to first answer token", "To the first output that is not reasoning.", "llmload_time_to_first_answer_token_seconds"),
				},
			}},
			{title: "Slower, or busier?", lines: [][]panel{workPanels(h)}},
			{title: "Where the time went", lines: whereTheTimeWent(h)},
			{title: "Requests and errors", lines: [][]panel{requestPanels(h)}},
			{title: "Are the answers right?", lines: qualityPanels()},
		},
	}
}

const allTraffic = " These are means over all the server's traffic, not only the canary's, so compare their shapes and do not subtract them."

func whereTheTimeWent(h promql.Histograms) [][]panel {
	mean := func(histogram string) string { return h.Mean(canary(histogram), interval, perProfile) }
	server := func(histogram string) string { return serverMean(ofTarget(histogram), "target") }
	return [][]panel{
		{
			graph("Before the first token: the canary", "Mean TTFT, and the mean time to open a connection when one was opened. If TTFT rises here and not on the server, look at the network and the gateway.", units.Seconds,
				overTime(mean(ttft), profileName+" TTFT"),
				overTime(mean("llmload_connect_duration_seconds"), profileName+" connect"),
			).drawnAs(lines().Min(0).ShowPoints("always").PointSize(3)),
			graph("Before the first token: the server", "The server's own TTFT, time in its queue and time in prefill."+allTraffic, units.Seconds,
				overTime(server("llmload_server_time_to_first_token_seconds"), "{{target}} TTFT"),
				overTime(server("llmload_server_queue_time_seconds"), "{{target}} queue"),
				overTime(server("llmload_server_prefill_time_seconds"), "{{target}} prefill"),
			).orElse(noServerMetrics),
		},
		{
			graph("After the first token: the canary", "Mean time per output token.", units.Seconds, overTime(mean(tpot), profileName)),
			graph("After the first token: the server", "The server's own gap between tokens."+allTraffic, units.Seconds,
				overTime(server("llmload_server_inter_token_latency_seconds"), "{{target}}")).orElse(noServerMetrics),
		},
	}
}

func requestPanels(h promql.Histograms) []panel {
	return []panel{
		graph("Requests by outcome", "Requests that ended. Incomplete ones were llmload's own doing.", units.RequestsPerSecond,
			overTime(rate(canary("llmload_requests_total"), interval, "target, outcome"), "{{target}} {{outcome}}")),
		graph("Errors by class", "Failed requests. The status page has the server's messages.", units.RequestsPerSecond,
			overTime(rate(canary("llmload_errors_total"), interval, "target, class")+" > 0", "{{target}} {{class}}"),
		).drawnAs(lines().Min(0).ShowPoints("always")).orElse("No errors"),
		graph("Tokens in a request", "Mean prompt and output length. When these move, latency moves with them.", units.Short,
			overTime(h.Mean(canary("llmload_prompt_length_tokens"), interval, perProfile), profileName+" prompt"),
			overTime(h.Mean(canary("llmload_output_length_tokens"), interval, perProfile), profileName+" output"),
		),
	}
}
