package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func sloBoard() board {
	const objectives = `llmload_slo_objective_ratio{target=~"$target", model=~"$model", profile=~"$profile"}`
	return board{
		uid:   "llmload-slo",
		title: "llmload / SLO",
		from:  "now-24h",
		description: `
			What is wrong now, how many of the canary's requests meet each SLO, and how fast the error budget is
			going.`,
		variables: []*dashboard.QueryVariableBuilder{eachValue("slo", "SLO", objectives)},
		rows:      []row{nowRow, sloRow},
	}
}

var sloRow = row{
	title:  "SLO $slo",
	repeat: "slo",
	lines: [][]panel{
		{attainment, skipped, budgetLeft, hourlyBurn},
		{attainmentOverTime, skippedOverTime, burnOverTime, goodput},
	},
}

const attainmentQuery = `
	sum by (target, profile) (rate(llmload_slo_requests_total{
	  target=~"$target", model=~"$model", profile=~"$profile", result="met", slo=~"$slo"
	}[{{.Window}}]))
	/ (sum by (target, profile) (rate(llmload_slo_requests_total{
	  target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"
	}[{{.Window}}])) > 0)`

const skippedQuery = `
	sum by (target, profile) (
	  rate(llmload_requests_skipped_total{target=~"$target", model=~"$model", profile=~"$profile"}[{{.Window}}])
	)
	/ (
	  sum by (target, profile) (
	    rate(llmload_requests_skipped_total{target=~"$target", model=~"$model", profile=~"$profile"}[{{.Window}}])
	  )
	  + sum by (target, profile) (
	    rate(llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[{{.Window}}])
	  ) > 0
	)
	and min by (target, profile) (
	  llmload_slo_objective_ratio{target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"}
	)`

const burnQuery = `
	sum by (target, profile) (rate(llmload_slo_requests_total{
	  target=~"$target", model=~"$model", profile=~"$profile", result="missed", slo=~"$slo"
	}[{{.Window}}]))
	/ (sum by (target, profile) (rate(llmload_slo_requests_total{
	  target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"
	}[{{.Window}}])) > 0)
	/ (1 - min by (target, profile) (
	  llmload_slo_objective_ratio{target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"}
	))`

var attainment = panel{
	title:       "Attainment",
	description: "Share of the judged requests in the time range that met the SLO. A failure misses.",
	unit:        units.PercentUnit,
	look:        figure("text"),
	queries: []query{{
		expr:    attainmentQuery,
		with:    fields{Window: "$__range"},
		legend:  "{{target}} {{profile}}",
		instant: true,
	}},
}

var skipped = panel{
	title: "Skipped",
	description: `
		Share of the planned requests in the time range that were never sent. Attainment says nothing of those, and
		they are often the ones that would have missed.`,
	unit: units.PercentUnit,
	look: figure("green", from(0.01, "orange"), from(0.1, "red")),
	queries: []query{{
		expr:    skippedQuery,
		with:    fields{Window: "$__range"},
		legend:  "{{target}} {{profile}}",
		instant: true,
	}},
}

var budgetLeft = panel{
	title: "Error budget left, 30 days",
	description: `
		Share of the allowed misses not yet used, over the last 30 days or as much of them as is stored. Below zero,
		the objective is broken.`,
	unit: units.PercentUnit,
	look: figure("red", from(0, "orange"), from(0.25, "green")),
	queries: []query{{
		expr: `
			1 - sum by (target, profile) (rate(llmload_slo_requests_total{
			  target=~"$target", model=~"$model", profile=~"$profile", result="missed", slo=~"$slo"
			}[30d]))
			/ (sum by (target, profile) (rate(
			  llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"}[30d]
			)) > 0)
			/ (1 - min by (target, profile) (
			  llmload_slo_objective_ratio{target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"}
			))`,
		legend:  "{{target}} {{profile}}",
		instant: true,
	}},
}

var hourlyBurn = panel{
	title: "Burn rate, 1 hour",
	description: `
		Misses in the last hour, as a multiple of what the objective allows. At 14.4, a month's budget lasts two
		days.`,
	unit: units.Short,
	look: figure("green", from(1, "orange"), from(14.4, "red")),
	queries: []query{{
		expr:    burnQuery,
		with:    fields{Window: "1h"},
		legend:  "{{target}} {{profile}}",
		instant: true,
	}},
}

var attainmentOverTime = panel{
	title:       "Attainment over time",
	description: "Share of the judged requests that met the SLO, and the objective.",
	unit:        units.PercentUnit,
	look:        lines().Max(1),
	queries: []query{
		{
			expr:   attainmentQuery,
			with:   fields{Window: "$__rate_interval"},
			legend: "{{target}} {{profile}}",
		},
		{
			expr: `
			min by (target, profile) (
			  llmload_slo_objective_ratio{target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"}
			)`,
			legend: "{{target}} {{profile}} objective",
		},
	},
}

var skippedOverTime = panel{
	title:       "Skipped over time",
	description: "Share of the planned requests that were never sent. The fleet dashboard gives the reasons.",
	unit:        units.PercentUnit,
	queries: []query{{
		expr:   skippedQuery,
		with:   fields{Window: "$__rate_interval"},
		legend: "{{target}} {{profile}}",
	}},
}

var burnOverTime = panel{
	title: "Burn rate",
	description: `
		Misses as a multiple of what the objective allows. Unlike the alerts, this counts every miss, also on the
		worst replica and while llmload was late.`,
	unit: units.Short,
	queries: []query{
		{
			expr:   burnQuery,
			with:   fields{Window: "1h"},
			legend: "{{target}} {{profile}} 1h",
		},
		{
			expr:   burnQuery,
			with:   fields{Window: "6h"},
			legend: "{{target}} {{profile}} 6h",
		},
	},
}

var goodput = panel{
	title:       "Goodput",
	description: "Requests a second that met the SLO, beside all that were judged.",
	unit:        units.RequestsPerSecond,
	queries: []query{
		{
			expr: `
			sum by (target, profile) (rate(llmload_slo_requests_total{
			  target=~"$target", model=~"$model", profile=~"$profile", result="met", slo=~"$slo"
			}[$__rate_interval]))`,
			legend: "{{target}} {{profile}} met",
		},
		{
			expr: `
			sum by (target, profile) (rate(llmload_slo_requests_total{
			  target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"
			}[$__rate_interval]))`,
			legend: "{{target}} {{profile}} judged",
		},
	},
}
