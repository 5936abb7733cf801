package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

const (
	ttft = "llmload_time_to_first_token_seconds"
	tpot = "llmload_time_per_output_token_seconds"
)

func latencyBoard() board {
	return board{
		uid:         "llmload-latency",
		title:       "llmload / Latency",
		from:        "now-3h",
		description: "What the canary felt, and where the time went.",
		rows:        []row{feltRow, workRow, timeRow, requestsRow, qualityRow},
	}
}

var feltRow = row{
	title: "What a user would have felt",
	lines: [][]panel{
		{
			percentiles("Time to first token", ttft, "From the send to the first output, connecting included."),
			spread("Time to first token, distribution", ttft),
		},
		{
			percentiles("Time per output token", tpot,
				"From the first output to the last, for each token after the first."),
			spread("Time per output token, distribution", tpot),
		},
		{
			percentiles("Request duration", "llmload_request_duration_seconds",
				"From the send to the end of a successful reply."),
			percentiles("Gap between outputs", "llmload_inter_token_latency_seconds",
				"A high p99 over a flat median is a stream that stutters."),
			percentiles("Time to first answer token", "llmload_time_to_first_answer_token_seconds",
				"To the first output that is not reasoning."),
		},
	},
}

var timeRow = row{
	title: "Where the time went",
	lines: [][]panel{
		{canaryBeforeFirstToken, serverBeforeFirstToken},
		{firstTokenPhases},
		{canaryAfterFirstToken, serverAfterFirstToken},
	},
}

var requestsRow = row{
	title: "Requests and errors",
	lines: [][]panel{{outcomes, errorClasses, requestLengths}},
}

// quantileQuery keeps the eight slowest flows. query.worst would read the histograms again at every step.
const quantileQuery = `
	histogram_quantile({{.Quantile}},
	  sum by (target, model, profile, le) (
	    increase({{.Metric}}_bucket{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval])
	  )
	)
	and topk(8, histogram_quantile(0.99,
	  sum by (target, model, profile, le) (
	    increase({{.Metric}}_bucket{target=~"$target", model=~"$model", profile=~"$profile"}[$__range] @ end())
	  )
	))`

func percentiles(title, histogram, description string) panel {
	return panel{
		title: title,
		description: description + `
			It shows the eight slowest in the time range. At a canary's rate, p99 rests on one or two requests: trust
			the median.`,
		unit: units.Seconds,
		queries: []query{
			{
				expr:   quantileQuery,
				with:   fields{Metric: histogram, Quantile: 0.5},
				legend: "{{target}} {{model}} {{profile}} p50",
			},
			{
				expr:   quantileQuery,
				with:   fields{Metric: histogram, Quantile: 0.9},
				legend: "{{target}} {{model}} {{profile}} p90",
			},
			{
				expr:      quantileQuery,
				with:      fields{Metric: histogram, Quantile: 0.99},
				legend:    "{{target}} {{model}} {{profile}} p99",
				exemplars: true,
			},
		},
	}
}

func spread(title, histogram string) panel {
	return panel{
		title: title,
		description: `
			Where the chosen requests fell. Each dot is an exemplar, with a request id and a trace id. Choose one
			profile if their bucket edges differ.`,
		unit: units.Short,
		look: distribution(),
		queries: []query{{
			expr: `
				sum by (le) (increase(
				  {{.Metric}}_bucket{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval]
				))`,
			with:      fields{Metric: histogram},
			legend:    "{{le}}",
			heatmap:   true,
			exemplars: true,
		}},
	}
}

const canaryMeanQuery = `
	sum by (target, profile) (
	  increase({{.Metric}}_sum{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval])
	)
	/ (sum by (target, profile) (increase(
	  {{.Metric}}_count{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval]
	)) > 0)`

const serverMeanQuery = `
	sum by (target) (increase({{.Metric}}_sum{target=~"$target"}[$__rate_interval]))
	/ (sum by (target) (increase({{.Metric}}_count{target=~"$target"}[$__rate_interval])) > 0)`

var canaryBeforeFirstToken = panel{
	title: "Before the first token: the canary",
	description: `
		Mean TTFT, and the mean time to open a connection when one was opened. If TTFT rises here and not on the
		server, look at the network and the gateway.`,
	unit: units.Seconds,
	look: lines().Min(0).ShowPoints("always").PointSize(3),
	queries: []query{
		{
			expr:   canaryMeanQuery,
			with:   fields{Metric: ttft},
			legend: "{{target}} {{profile}} TTFT",
		},
		{
			expr:   canaryMeanQuery,
			with:   fields{Metric: "llmload_connect_duration_seconds"},
			legend: "{{target}} {{profile}} connect",
		},
	},
}

var serverBeforeFirstToken = panel{
	title: "Before the first token: the server",
	description: `
		The server's own TTFT, time in its queue and time in prefill. These are means over all the server's traffic,
		not only the canary's, so compare their shapes and do not subtract them.`,
	unit:  units.Seconds,
	empty: noServerMetrics,
	queries: []query{
		{
			expr:   serverMeanQuery,
			with:   fields{Metric: "llmload_server_time_to_first_token_seconds"},
			legend: "{{target}} TTFT",
		},
		{
			expr:   serverMeanQuery,
			with:   fields{Metric: "llmload_server_queue_time_seconds"},
			legend: "{{target}} queue",
		},
		{
			expr:   serverMeanQuery,
			with:   fields{Metric: "llmload_server_prefill_time_seconds"},
			legend: "{{target}} prefill",
		},
	},
}

var firstTokenPhases = panel{
	title: "Before the first token: by phase",
	description: `
		The mean of each part of the canary's TTFT, by the server's own timings of the same requests. Path is all
		that the server does not account for: the network and the gateway.`,
	unit:  units.Seconds,
	empty: "The replies carry no timings",
	queries: []query{{
		expr: `
			sum by (target, profile, phase) (increase(
			  llmload_phase_seconds_sum{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval]
			))
			/ (sum by (target, profile, phase) (increase(
			  llmload_phase_seconds_count{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval]
			)) > 0)`,
		legend: "{{target}} {{profile}} {{phase}}",
	}},
}

var canaryAfterFirstToken = panel{
	title:       "After the first token: the canary",
	description: "Mean time per output token.",
	unit:        units.Seconds,
	queries: []query{{
		expr:   canaryMeanQuery,
		with:   fields{Metric: tpot},
		legend: "{{target}} {{profile}}",
	}},
}

var serverAfterFirstToken = panel{
	title: "After the first token: the server",
	description: `
		The server's own gap between tokens. These are means over all the server's traffic, not only the canary's,
		so compare their shapes and do not subtract them.`,
	unit:  units.Seconds,
	empty: noServerMetrics,
	queries: []query{{
		expr:   serverMeanQuery,
		with:   fields{Metric: "llmload_server_inter_token_latency_seconds"},
		legend: "{{target}}",
	}},
}

var outcomes = panel{
	title:       "Requests by outcome",
	description: "Requests that ended. Incomplete ones were llmload's own doing.",
	unit:        units.RequestsPerSecond,
	queries: []query{{
		expr: `
			sum by (target, outcome) (
			  rate(llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval])
			)`,
		legend: "{{target}} {{outcome}}",
	}},
}

var errorClasses = panel{
	title:       "Errors by class",
	description: "Share of requests that failed. The status page has the server's messages.",
	unit:        units.PercentUnit,
	look:        lines().Min(0).ShowPoints("always"),
	empty:       "No errors",
	queries: []query{{
		expr: `
			sum by (target, class) (
			  increase(llmload_errors_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval])
			)
			/ on (target) group_left () (sum by (target) (
			  increase(llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval])
			) > 0) > 0`,
		legend: "{{target}} {{class}}",
	}},
}

var requestLengths = panel{
	title:       "Tokens in a request",
	description: "Mean prompt and output length. When these move, latency moves with them.",
	unit:        units.Short,
	queries: []query{
		{
			expr:   canaryMeanQuery,
			with:   fields{Metric: "llmload_prompt_length_tokens"},
			legend: "{{target}} {{profile}} prompt",
		},
		{
			expr:   canaryMeanQuery,
			with:   fields{Metric: "llmload_output_length_tokens"},
			legend: "{{target}} {{profile}} output",
		},
	},
}
