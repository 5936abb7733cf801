package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

// gatewaysRow chooses by the gateway's name alone, so that its backends show whether or not they are chosen too.
var gatewaysRow = row{
	title: "Gateways beside their backends",
	lines: [][]panel{{pairedFirstTokens, pairedFailures}},
}

const noPairs = "No target has the key backends"

var pairedFirstTokens = panel{
	title:       "Median TTFT, through the gateway and direct",
	description: "The gap is the gateway's. If both lines rise, it is the backends.",
	unit:        units.Seconds,
	empty:       noPairs,
	queries: []query{
		{
			expr: `
				histogram_quantile(0.5, sum by (target, profile, le) (
				  increase(llmload_time_to_first_token_seconds_bucket{profile=~"$profile"}[$__rate_interval])
				))
				and on (target) llmload_backends_info{target=~"$target"}`,
			legend: "{{target}} {{profile}} gateway",
		},
		{
			expr: `
				histogram_quantile(0.5, sum by (target, profile, le) (
				  increase(llmload_time_to_first_token_seconds_bucket{profile=~"$profile"}[$__rate_interval])
				))
				and on (target) label_join(
				  group by (backends) (llmload_backends_info{target=~"$target"}), "target", "", "backends"
				)`,
			legend: "{{target}} {{profile}} direct",
		},
	},
}

var pairedFailures = panel{
	title:       "Failed requests, through the gateway and direct",
	description: "Failures at the gateway alone are its own. Those of the backends alone are hidden by its retries.",
	unit:        units.PercentUnit,
	empty:       noPairs,
	queries: []query{
		{
			expr: `
				sum by (target) (rate(llmload_requests_total{profile=~"$profile", outcome="error"}[$__rate_interval]))
				/ (sum by (target) (
				  rate(llmload_requests_total{profile=~"$profile", outcome!="incomplete"}[$__rate_interval])
				) > 0)
				and on (target) llmload_backends_info{target=~"$target"}`,
			legend: "{{target}} gateway",
		},
		{
			expr: `
				sum by (target) (rate(llmload_requests_total{profile=~"$profile", outcome="error"}[$__rate_interval]))
				/ (sum by (target) (
				  rate(llmload_requests_total{profile=~"$profile", outcome!="incomplete"}[$__rate_interval])
				) > 0)
				and on (target) label_join(
				  group by (backends) (llmload_backends_info{target=~"$target"}), "target", "", "backends"
				)`,
			legend: "{{target}} direct",
		},
	},
}
