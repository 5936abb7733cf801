package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

var qualityRow = row{
	title: "Are the answers right?",
	lines: [][]panel{
		{failedChecks, finishReasons, whoAnswered},
		{draftsKept, corruptedRequests},
	},
}

var failedChecks = panel{
	title:       "Failed checks",
	description: "Share of ten minutes' answers that failed, on the worst replicas. The fingerprint is a check too.",
	unit:        units.PercentUnit,
	empty:       "No check has failed",
	queries: []query{{
		expr: `
			sum by (target, replica, check) (
			  rate(llmload_checks_total{target=~"$target", model=~"$model", profile=~"$profile", result="fail"}[10m])
			)
			/ (sum by (target, replica, check) (rate(
			  llmload_checks_total{target=~"$target", model=~"$model", profile=~"$profile", result!="inconclusive"}[10m]
			)) > 0) > 0`,
		legend: "{{target}} {{replica}} {{check}}",
		worst:  true,
	}},
}

var finishReasons = panel{
	title:       "Finish reasons",
	description: "A shift between them is a change in the model or its template.",
	unit:        units.RequestsPerSecond,
	queries: []query{{
		expr: `
			sum by (target, reason) (
			  rate(llmload_finishes_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval])
			)`,
		legend: "{{target}} {{reason}}",
		worst:  true,
	}},
}

var whoAnswered = panel{
	title:       "Who answered",
	description: "Replicas whose replies name each model and system fingerprint.",
	unit:        units.Short,
	queries: []query{{
		expr: `
			count by (target, served_model, system_fingerprint) (
			  group without (instance) (llmload_served_info{target=~"$target"})
			)`,
		legend: "{{target}} {{served_model}} {{system_fingerprint}}",
		worst:  true,
	}},
}

var draftsKept = panel{
	title:       "Drafted tokens kept",
	description: "Acceptance in speculative decoding. When it falls, TPOT rises.",
	unit:        units.PercentUnit,
	empty:       "No speculative decoding",
	queries: []query{{
		expr: `
			sum by (target) (max by (target, replica, model, engine) (
			  rate(llmload_server_accepted_draft_tokens_total{target=~"$target"}[$__rate_interval])
			))
			/ (sum by (target) (max by (target, replica, model, engine) (
			  rate(llmload_server_draft_tokens_total{target=~"$target"}[$__rate_interval])
			)) > 0)
			or avg by (target) (llmload_server_draft_acceptance_ratio{target=~"$target"})`,
		legend: "{{target}}",
	}},
}

var corruptedRequests = panel{
	title: "Corrupted requests",
	description: `
		Requests in which the server found logits that are not numbers. vLLM counts them only if it is asked to.`,
	unit:  units.RequestsPerSecond,
	empty: "Not counted",
	queries: []query{{
		expr: `
			sum by (target) (max by (target, replica, model, engine) (
			  rate(llmload_server_corrupted_requests_total{target=~"$target"}[$__rate_interval])
			))`,
		legend: "{{target}}",
	}},
}
