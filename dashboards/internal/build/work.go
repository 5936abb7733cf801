package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

var workRow = row{
	title: "Slower, or busier?",
	lines: [][]panel{{
		againstExpected("Decode: observed and expected", "decode_tpot.*|unknown_tpot",
			"A decode step with no prefill in it"),
		againstExpected("Prefill: observed and expected", "prefill_ttft|unknown_ttft",
			"The TTFT of a request that waited for no other"),
		tpotByVersion,
	}},
}

const workQuery = `
	avg by (target, profile) (
	  {{.Metric}}{target=~"$target", model=~"$model", profile=~"$profile", measure=~"{{.Measures}}"}
	)`

func againstExpected(title, measures, what string) panel {
	return panel{
		title: title,
		description: what + `, against what the same load has cost before.
			If both rise, the server is busier. If only the first does, it is slower.`,
		unit:  units.Seconds,
		empty: "This needs llmload's rules",
		queries: []query{
			{
				expr:   workQuery,
				with:   fields{Metric: "llmload:work_seconds:observed", Measures: measures},
				legend: "{{target}} {{profile}} observed",
			},
			{
				expr:   workQuery,
				with:   fields{Metric: "llmload:work_seconds:expected", Measures: measures},
				legend: "{{target}} {{profile}} expected",
			},
		},
	}
}

var tpotByVersion = panel{
	title:       "TPOT by version",
	description: "The mean over the replicas that discovery gives each value of the label version.",
	unit:        units.Seconds,
	empty:       "No replica has a version label",
	queries: []query{{
		expr: `
			avg by (target, version) (
			  sum by (target, replica) (increase(llmload_replica_time_per_output_token_seconds_sum{
			    target=~"$target", model=~"$model", profile=~"$profile"
			  }[$__rate_interval]))
			  / (sum by (target, replica) (increase(llmload_replica_time_per_output_token_seconds_count{
			    target=~"$target", model=~"$model", profile=~"$profile"
			  }[$__rate_interval])) > 0)
			  * on (target, replica) group_left (version)
			    group by (target, replica, version) (llmload_replica_info{target=~"$target", version!=""})
			)`,
		legend: "{{target}} {{version}}",
	}},
}
