package alerts

import (
	"fmt"

	"github.com/llmload/llmload/internal/catalog"
)

// withPhase replaces the label measure by the phase and the metric that its value starts with.
func withPhase(expr string) string {
	const parts = `"measure", "([a-z]+)_([a-z]+).*"`
	return fmt.Sprintf("max without (hash, measure) (label_replace(label_replace(\n%s,\n\"phase\", \"$1\", %s), \"metric\", \"$2\", %[2]s))", expr, parts)
}

const thePhase = `{{ if eq $labels.phase "decode" }}A decode step{{ else if eq $labels.phase "prefill" }}Prefill` +
	`{{ else if eq $labels.phase "network" }}The way to the engine{{ else }}` + theMetric + `{{ end }}`

// regression names no replica if nine in ten are at least halfway to their limits.
func (b builder) regression() rule {
	const widespread = `
		count by (` + perMeasure + `) (` + slowdown + ` > ` + workLimit + ` / 2 or ` + slower + `)
		>= 0.9 * count by (` + perMeasure + `) (group by (` + perMeasureReplica + `) (llmload_work_total{moment="n"}))`
	lastCalm := b.scope.lookup("min(max_over_time(timestamp("+calmRatio+"{LABELS})["+b.scope.duration("6h")+":"+b.scope.duration("2m")+"]) and "+slower+")", "target", "model", "profile")
	return b.alert(alert{
		name: "LLMLoadLatencyRegression", severity: warning,
		expr: withPhase(`
			avg by (` + perMeasure + `) (` + slower + `) and (` + widespread + `)
			or ` + slower + ` unless on (` + perMeasure + `) (` + widespread + `)`),
		summary: theMetric + " of " + theServer + " has stepped up",
		description: thePhase + " of {{ $labels.model }} on " + theServer + " (profile {{ $labels.profile }}) takes " + theShare + " longer than " +
			`{{ if eq $labels.phase "unknown" }}it did. The server's load cannot be read during replies, so other traffic may be the cause.{{ else }}it did at this load.{{ end }}` +
			"{{ with " + lastCalm + " }} It last read normal at {{ . | first | value | humanizeTimestamp }}.{{ end }}",
	})
}

// othersTokens is the rate of a server's tokens that are not llmload's.
func othersTokens(by, window string) string {
	both := func(counter, inner string) string {
		return fmt.Sprintf("(%s + %s)", fmt.Sprintf(inner, "rate(llmload_"+counter+"prompt_tokens_total"+window+")"), fmt.Sprintf(inner, "rate(llmload_"+counter+"output_tokens_total"+window+")"))
	}
	return "(" + both("server_", "sum by ("+by+") (max by ("+perEngine+") (%s))") + "\n - " + both("", "sum by ("+by+") (%s)") + ")"
}

// busier needs a verdict on the work, so that it never explains away what it cannot judge.
func (b builder) busier() rule {
	const mean = `{statistic="mean"}`
	return b.alert(alert{
		name: "LLMLoadBusier", severity: info, wait: "2m",
		expr: `
			max by (` + perModel + `) (` + recent + mean + ` / ` + before + mean + `) - 1 > ` + number(b.MinRegression) + `
			and on (target) ` + othersTokens("target", "[8m]") + `
			> 1.4 * clamp_min(` + othersTokens("target", "[30m] offset 8m") + `, 1)
			and ` + `group by (` + perModel + `) (` + slowdown + `{measure="` + string(catalog.MeasureStep) + `"})
			unless on (` + perModel + `) ` + slower,
		summary: theTarget + " is busier, and no slower",
		description: "Latency of {{ $labels.model }} on " + theProfile + " is up " + theShare +
			" on the half hour before. Other traffic has risen by two fifths or more, and the same work takes as long as it did.",
	})
}

// creep sees a climb that is slow enough to be learnt as normal.
func (b builder) creep() rule {
	const series = drift + `{measure!="` + string(catalog.MeasureNetwork) + `"}`
	return b.alert(alert{
		name: "LLMLoadLatencyCreep", severity: warning, wait: "1h",
		expr: withPhase(`
			quantile_over_time(0.5, ` + series + `[6h]) > ` + floor("last_over_time("+drift+"%s[1h])", b.Creep) + `
			and count_over_time(` + series + `[6h]) >= 180`),
		summary:     theMetric + " of " + theTarget + " is higher than last week",
		description: thePhase + " of {{ $labels.model }} on " + theProfile + " took " + theShare + " longer in the last 6h than at the same load up to 7d before.",
	})
}
