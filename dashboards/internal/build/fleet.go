package main

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func fleetBoard() board {
	return board{
		uid:         "llmload-fleet",
		title:       "llmload / Fleet",
		from:        "now-3h",
		description: "Replicas side by side, what the servers say of themselves, and the canary's own health.",
		variables: []*dashboard.QueryVariableBuilder{
			variable("replica", "Replica", `llmload_requests_in_flight{target=~"$target"}`),
		},
		rows: []row{replicasRow, gatewaysRow, serversRow, canaryRow},
	}
}

// replicasRow leaves out what a gateway answers in no backend's name, which is no replica. nowRow counts it.
var replicasRow = row{
	title: "Replicas, as the canary sees them (each graph shows its eight highest)",
	lines: [][]panel{
		{replicaMedian("Median time to first token", ttft), replicaMedian("Median time per output token", tpot)},
		{failedRequests, wrongAnswers, requestsInFlight, replicaCount},
	},
}

// replicaMedian has a discovered replica's from its summary, and any other from its buckets.
func replicaMedian(title, histogram string) panel {
	return panel{
		title:       title,
		description: "One line apart from the others is a sick replica; all moving together is load or a rollout.",
		unit:        units.Seconds,
		queries: []query{{
			expr: `
				avg by (target, model, profile, replica) (quantile_over_time(0.5, {{.Summary}}{
				  target=~"$target", model=~"$model", profile=~"$profile", replica=~"$replica", quantile="0.5"
				}[$__rate_interval]))
				and sum by (target, model, profile, replica) (increase({{.Summary}}_count{
				  target=~"$target", model=~"$model", profile=~"$profile", replica=~"$replica"
				}[$__rate_interval])) > 0
				or histogram_quantile(0.5, sum by (target, model, profile, replica, le) (increase({{.Metric}}_bucket{
				  target=~"$target", model=~"$model", profile=~"$profile", replica=~"$replica"
				}[$__rate_interval])))
				unless on (target, replica) group by (target) (
				  llmload_requests_in_flight{target=~"$target", replica!=""}
				)`,
			with:   fields{Metric: histogram, Summary: strings.Replace(histogram, "llmload_", "llmload_replica_", 1)},
			legend: "{{target}} {{replica}} {{model}} {{profile}}",
			worst:  true,
		}},
	}
}

var failedRequests = panel{
	title:       "Failed requests",
	description: "Share of each replica's requests that failed.",
	unit:        units.PercentUnit,
	queries: []query{{
		expr: `
			sum by (target, replica) (rate(llmload_requests_total{
			  target=~"$target", model=~"$model", profile=~"$profile", replica=~"$replica", outcome="error"
			}[$__rate_interval]))
			/ (sum by (target, replica) (rate(llmload_requests_total{
			  target=~"$target", model=~"$model", profile=~"$profile", replica=~"$replica", outcome!="incomplete"
			}[$__rate_interval])) > 0)
			unless on (target, replica) group by (target) (llmload_requests_in_flight{target=~"$target", replica!=""})`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

var wrongAnswers = panel{
	title:       "Wrong answers",
	description: "Share of each replica's judged answers that failed a check.",
	unit:        units.PercentUnit,
	empty:       "No profile has checks",
	queries: []query{{
		expr: `
			sum by (target, replica) (rate(llmload_checks_total{
			  target=~"$target", model=~"$model", profile=~"$profile", replica=~"$replica", result="fail"
			}[$__rate_interval]))
			/ (sum by (target, replica) (rate(llmload_checks_total{
			  target=~"$target", model=~"$model", profile=~"$profile", replica=~"$replica", result!="inconclusive"
			}[$__rate_interval])) > 0)
			unless on (target, replica) group by (target) (llmload_requests_in_flight{target=~"$target", replica!=""})`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

// requestsInFlight shows a gateway as one, since a request has no backend until its reply.
var requestsInFlight = panel{
	title:       "Requests in flight",
	description: "The canary's requests that have not ended. They pile up on a hung replica before any of them fails.",
	unit:        units.Short,
	queries: []query{{
		expr: `
			sum by (target, replica) (
			  llmload_requests_in_flight{target=~"$target", model=~"$model", profile=~"$profile", replica=~"$replica"}
			  unless (
			    llmload_requests_in_flight{target=~"$target", replica!=""}
			    and on (target) llmload_requests_in_flight{target=~"$target", replica=""}
			  )
			)`,
		legend: "{{target}} {{replica}}",
		worst:  true,
	}},
}

var replicaCount = panel{
	title:       "Replicas",
	description: "Replicas that discovery has found, and those that llmload probes or a gateway names.",
	unit:        units.Short,
	queries: []query{
		{
			expr:   `max by (target) (llmload_target_replicas{target=~"$target"})`,
			legend: "{{target}} found",
		},
		{
			expr: `
				count by (target) (
				  group by (target, replica) (llmload_requests_in_flight{target=~"$target", replica!=""})
				)
				or group by (target) (llmload_requests_in_flight{target=~"$target"})`,
			legend: "{{target}} probed",
		},
	},
}
