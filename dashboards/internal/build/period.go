package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// periodRows are one report for three periods. Grafana sends no query for a row until it is opened.
var periodRows = []row{
	{title: "Last 30 days", lines: report, timeFrom: "30d"},
	{title: "This month so far", lines: report, timeFrom: "now/M", collapsed: true},
	{title: "Last month", lines: report, timeFrom: "now/M", timeShift: "1M/M", collapsed: true},
}

var report = [][]panel{{periodHeld}, {modelReport}}

const heldQuery = `
	(
	  count_over_time(group(last_over_time(llmload_target_replicas{target=~"$target"}[5m]))[$__range:5m])
	  or vector(0)
	)
	/ count_over_time(vector(1)[$__range:5m])`

var periodHeld = panel{
	title: "How much of the period does Prometheus hold?",
	description: `
		Share of the period for which Prometheus has llmload's series. It keeps 15 days by default. The last 30 days
		need --storage.tsdb.retention.time=31d, and last month needs 63d.`,
	unit: units.PercentUnit,
	look: list("orange", from(0.999, "green")).Height(3),
	queries: []query{{
		expr: `
			label_replace(` + heldQuery + ` >= 0.999, "held", "The whole period", "", "")
			or on () label_replace(` + heldQuery + `, "held",
			  "Only a part: retention is too short, or llmload was not running. The table covers that part", "", ""
			)`,
		legend:  "{{held}}",
		instant: true,
	}},
}

// modelReport counts requests, not time. So a model that is asleep, paused or not yet listed is neither available
// nor spending its budget.
var modelReport = modelTable(
	"Each model's availability, error budget and spend",
	`Shares are of llmload's requests: time with none counts neither way, and "Hours probed" tells how much of the period
	had any. "Within limits" and "Budget left" are each the model's lowest, of the chosen SLOs and profiles. Below zero,
	the objective is broken. Spend is the cost of llmload's requests. Dates in the time picker replace the period.`,
	10,
	availability, withinLimits, budgetLeft, spend, requestsCounted, hoursProbed,
)

// countedQuery leaves out what says nothing of the server. It reads three series a flow, where llmload_errors_total
// has one for each class.
const countedQuery = `
	(
	  sum by (target, model) (
	    increase(llmload_requests_total{
	      target=~"$target", model=~"$model", profile=~"$profile", outcome!="incomplete"
	    }[$__range])
	    or -increase(
	      llmload_errors_total{target=~"$target", model=~"$model", profile=~"$profile", class="auth"}[$__range]
	    )
	  ) > 0.5
	)`

// availability goes by an SLO without limits, if there is one, since that leaves out confirmations of a failure.
var availability = column{
	title:    "Availability",
	unit:     units.PercentUnit,
	decimals: 3,
	expr: `
		min by (target, model) (
		  sum by (target, model, slo) (increase(
		    llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile", result="met"}[$__range]
		  ))
		  / (sum by (target, model, slo) (increase(
		    llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__range]
		  )) > 0)
		  unless on (target, slo) last_over_time(llmload_slo_threshold_seconds{target=~"$target"}[$__range])
		)
		or sum by (target, model) (increase(
		  llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile", outcome="success"}[$__range]
		))
		/ ` + countedQuery,
}

var withinLimits = column{
	title:    "Within limits",
	unit:     units.PercentUnit,
	decimals: 3,
	expr: `
		min by (target, model) (
		  sum by (target, model, profile, slo) (increase(llmload_slo_requests_total{
		    target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo", result="met"
		  }[$__range]))
		  / (sum by (target, model, profile, slo) (increase(
		    llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"}[$__range]
		  )) > 0)
		)`,
}

// budgetLeft goes by the objective at the period's end, or for a model that had gone by then, its last.
var budgetLeft = column{
	title:    "Budget left",
	unit:     units.PercentUnit,
	decimals: 1,
	colours:  []dashboard.Threshold{{Color: "red"}, from(0, "orange"), from(0.25, "green")},
	labels:   []label{{"slo", "of SLO"}, {"profile", "in profile"}},
	order:    lowestFirst,
	expr: `
		bottomk by (target, model) (1,
		  1 - sum by (target, model, profile, slo) (increase(llmload_slo_requests_total{
		    target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo", result="missed"
		  }[$__range]))
		  / (sum by (target, model, profile, slo) (increase(
		    llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"}[$__range]
		  )) > 0)
		  / (1 - (
		    min by (target, model, profile, slo) (
		      llmload_slo_objective_ratio{target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"}
		    )
		    or min by (target, model, profile, slo) (last_over_time(llmload_slo_objective_ratio{
		      target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"
		    }[$__range]))
		  ))
		)`,
}

var spend = column{
	title:    "Spend",
	unit:     units.NoUnit,
	decimals: 2,
	expr: `
		sum by (target, model) (
		  increase(llmload_spend_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__range])
		) > 0`,
}

var requestsCounted = column{
	title: "Requests",
	unit:  units.Short,
	expr:  `round` + countedQuery,
}

var hoursProbed = column{
	title:    "Hours probed",
	unit:     units.PercentUnit,
	decimals: 1,
	expr: `
		count_over_time(
		  (
		    sum by (target, model) (increase(llmload_requests_total{
		      target=~"$target", model=~"$model", profile=~"$profile", outcome!="incomplete"
		    }[1h])) > 0
		  )[$__range:1h]
		)
		/ scalar(count_over_time(vector(1)[$__range:1h]))`,
}
