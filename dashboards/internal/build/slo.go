package main

import (
	"slices"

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
			What is wrong now, each model's availability, error budget and spend for a month, and how fast the budget
			is going.`,
		variables: []*dashboard.QueryVariableBuilder{eachValue("slo", "SLO", objectives)},
		rows:      slices.Concat([]row{nowRow}, periodRows, []row{sloRow}),
	}
}

var sloRow = row{
	title:  "SLO $slo",
	repeat: "slo",
	lines: [][]panel{
		{attainment, skipped, hourlyBurn},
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
	sum by (target, model, profile) (rate(llmload_slo_requests_total{
	  target=~"$target", model=~"$model", profile=~"$profile", result="missed", slo=~"$slo"
	}[{{.Window}}]))
	/ (sum by (target, model, profile) (rate(llmload_slo_requests_total{
	  target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"
	}[{{.Window}}])) > 0)
	/ (1 - min by (target, model, profile) (
	  llmload_slo_objective_ratio{target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"}
	))`

// mostMissed chooses a graph's lines. The query's own peak, which query.worst takes, would read hours at each step.
const mostMissed = `
	and topk(4,
	  sum by (target, model, profile) (rate(llmload_slo_requests_total{
	    target=~"$target", model=~"$model", profile=~"$profile", result="missed", slo=~"$slo"
	  }[$__range] @ end()))
	  / (sum by (target, model, profile) (rate(llmload_slo_requests_total{
	    target=~"$target", model=~"$model", profile=~"$profile", slo=~"$slo"
	  }[$__range] @ end())) > 0)
	)`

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

var hourlyBurn = panel{
	title: "Burn rate, 1 hour",
	description: `
		Misses in the last hour, as a multiple of what the objective allows. At 14.4, a month's budget lasts two
		days. It shows the four models that burn fastest.`,
	unit: units.Short,
	look: list("green", from(1, "orange"), from(14.4, "red")).Height(5),
	queries: []query{{
		expr:    `topk(4, ` + burnQuery + `)`,
		with:    fields{Window: "1h"},
		legend:  "{{target}} {{model}} {{profile}}",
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
		Misses as a multiple of what the objective allows, for the four models that missed most in the time range.
		Unlike the alerts, this counts every miss, also on the worst replica and while llmload was late.`,
	unit: units.Short,
	queries: []query{
		{
			expr:   burnQuery + mostMissed,
			with:   fields{Window: "1h"},
			legend: "{{target}} {{model}} {{profile}} 1h",
		},
		{
			expr:   burnQuery + mostMissed,
			with:   fields{Window: "6h"},
			legend: "{{target}} {{model}} {{profile}} 6h",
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
