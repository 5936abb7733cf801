package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"github.com/llmload/llmload/internal/promql"
)

func sloBoard(h promql.Histograms) board {
	return board{
		uid: "llmload-slo", title: "llmload / SLO", from: "now-24h",
		description: "What is wrong now, how many of the canary's requests meet each SLO, and how fast the error budget is going.",
		variables:   []*dashboard.QueryVariableBuilder{eachValue("slo", "SLO", canary("llmload_slo_objective_ratio"))},
		rows:        []row{nowRow(h), {title: "SLO $slo", repeat: "slo", lines: [][]panel{sloFigures(), sloGraphs()}}},
	}
}

func judged(window string, matchers ...string) string {
	return rate(canary("llmload_slo_requests_total", append(matchers, `slo=~"$slo"`)...), window, perProfile)
}

func attainment(window string) string { return ratio(judged(window, `result="met"`), judged(window)) }

func objective() string {
	return "min by (" + perProfile + ") (" + canary("llmload_slo_objective_ratio", `slo=~"$slo"`) + ")"
}

func burnRate(window string) string {
	return ratio(judged(window, `result="missed"`), judged(window)) + " / (1 - " + objective() + ")"
}

func skippedShare(window string) string {
	skipped := rate(canary("llmload_requests_skipped_total"), window, perProfile)
	return ratio(skipped, skipped+" + "+rate(canary("llmload_requests_total"), window, perProfile)) + " and " + objective()
}

func sloFigures() []panel {
	return []panel{
		figure("Attainment", "Share of the judged requests in the time range that met the SLO. A failure misses.",
			units.PercentUnit, atEnd(attainment("$__range"), profileName), colours("text")),
		figure("Skipped", "Share of the planned requests in the time range that were never sent. Attainment says nothing of those, and they are often the ones that would have missed.",
			units.PercentUnit, atEnd(skippedShare("$__range"), profileName), colours("green", from(0.01, "orange"), from(0.1, "red"))),
		figure("Error budget left, 30 days", "Share of the allowed misses not yet used, over the last 30 days or as much of them as is stored. Below zero, the objective is broken.",
			units.PercentUnit, atEnd("1 - "+burnRate("30d"), profileName), colours("red", from(0, "orange"), from(0.25, "green"))),
		figure("Burn rate, 1 hour", "Misses in the last hour, as a multiple of what the objective allows. At 14.4, a month's budget lasts two days.",
			units.Short, atEnd(burnRate("1h"), profileName), colours("green", from(1, "orange"), from(14.4, "red"))),
	}
}

func sloGraphs() []panel {
	return []panel{
		graph("Attainment over time", "Share of the judged requests that met the SLO, and the objective.", units.PercentUnit,
			overTime(attainment(interval), profileName),
			overTime(objective(), profileName+" objective"),
		).drawnAs(lines().Max(1)),
		graph("Skipped over time", "Share of the planned requests that were never sent. The fleet dashboard gives the reasons.", units.PercentUnit,
			overTime(skippedShare(interval), profileName)).drawnAs(lines().Min(0).AxisSoftMax(0.1)),
		graph("Burn rate", "Misses as a multiple of what the objective allows. Unlike the alerts, this counts every miss, also on the worst replica and while llmload was late.", units.Short,
			overTime(burnRate("1h"), profileName+" 1h"),
			overTime(burnRate("6h"), profileName+" 6h"),
		),
		graph("Goodput", "Requests a second that met the SLO, beside all that were judged.", units.RequestsPerSecond,
			overTime(judged(interval, `result="met"`), profileName+" met"),
			overTime(judged(interval), profileName+" judged"),
		),
	}
}
