package alerts

import (
	"fmt"
	"math"
)

const (
	perModel = "target, model, profile"

	// These have a series for each statistic of each latency metric.
	recent     = "llmload:latency_seconds:recent"
	before     = "llmload:latency_seconds:before"
	beforeStep = "llmload:latency_seconds:before_step"
	samples    = "llmload:latency_samples:recent"
)

// The constants of the series that follow latency as users feel it, whatever its cause.
const (
	recentWindow = "8m"
	beforeWindow = "[30m] offset " + recentWindow
	minSamples   = 20
	leastStep    = 0.12
	// standardErrors is how far outside its sampling noise a step must be.
	standardErrors = 4.4
	// confirming is the part of a threshold by which the mean must rise too, and below which a step is over.
	confirming = 2.0 / 3
)

// latency is a histogram that is watched for regressions, and its value of the metric label.
type latency struct{ metric, histogram string }

var latencies = []latency{
	{"ttft", "llmload_time_to_first_token_seconds"},
	{"tpot", "llmload_time_per_output_token_seconds"},
}

const theMetric = "{{ $labels.metric | toUpper }}"

func (b builder) latencyRules() []rule {
	rules := []rule{b.steadyProfile()}
	for _, l := range latencies {
		rules = append(rules, b.statistics(l)...)
	}
	return append(rules,
		// A median over time, so that a spike in the past does not raise the baseline.
		b.record(before, `
			quantile_over_time(0.5, `+recent+beforeWindow+`)
			and count_over_time(`+recent+beforeWindow+`) >= 15`),
		b.step(),
		b.heldBaseline(),
	)
}

// steadyProfile has the hash of each profile that ran unchanged, and on time, for the whole window.
// Every statistic carries that hash, so a changed profile is never compared with its old self.
func (b builder) steadyProfile() rule {
	return b.record("llmload:steady_profile:info", `
		group by (`+perModel+`, hash) (llmload_profile_info)
		and on (`+perModel+`) count by (`+perModel+`) (
		  group by (`+perModel+`, hash) (last_over_time(llmload_profile_info[`+recentWindow+`]))
		) == 1
		unless on (target) max_over_time(llmload:late:bool[`+recentWindow+`]) == 1`)
}

func (b builder) statistics(l latency) []rule {
	rules := []rule{b.record(samples, fmt.Sprintf("(%s >= %d)\n* on (%s) group_left (hash) llmload:steady_profile:info",
		b.histograms.Count(l.histogram, recentWindow, perModel), minSamples, perModel), "metric", l.metric)}
	labelled := fmt.Sprintf("\n* on (%s) group_left (hash, metric) %s{metric=%q} ^ 0", perModel, samples, l.metric)
	for _, percentile := range []float64{25, 50, 75} {
		quartile := b.histograms.Quantile(percentile/100, l.histogram, recentWindow, perModel)
		rules = append(rules, b.statistic(quartile+labelled, l, fmt.Sprint("p", percentile)))
	}
	return append(rules, b.statistic(b.histograms.Mean(l.histogram, recentWindow, perModel)+labelled, l, "mean"))
}

func (b builder) statistic(expr string, l latency, name string) rule {
	r := b.record(recent, expr, "statistic", name)
	r.Labels["metric"] = l.metric // promtool takes two rules with one name and the same labels for a mistake
	return r
}

// shift is the middle one of the three quartiles' ratios. It is steadier than the median's alone,
// and does not jump when one quartile lies in the gap between short prompts and long ones.
func shift(now, then string) string {
	return fmt.Sprintf("quantile without (statistic) (0.5, %s / %s)", now, then)
}

const quartiles = `{statistic!="mean"}`

func statistic(series, name string) string {
	return fmt.Sprintf("max without (statistic) (%s{statistic=%q})", series, name)
}

// step holds while the shift is beyond the least regression and the sampling noise together. The
// standard error of the shift is close to the interquartile range over the root of the count. The
// mean, which is exact, must agree: a narrow distribution that only crosses a bucket's edge moves
// every quartile by a whole bucket. A stage that raises llmload's own rate is no regression; the old
// rate is read from further back than the baseline, so that it is the last to catch up.
func (b builder) step() rule {
	const rate = "llmload_configured_requests_per_second"
	return b.record("llmload:latency_step:ratio", fmt.Sprintf(`
		%s > exp(sqrt(
		  %s ^ 2
		  + (%v * ln(%s / %s)) ^ 2
		  * (0.75 / %s + 0.25 / avg_over_time(%[6]s%s))
		))
		and %s / %s > %s
		unless on (target) sum by (target) (avg by (target, model, profile) (avg_over_time(%s[%s])))
		  > 1.5 * sum by (target) (avg by (target, model, profile) (avg_over_time(%[11]s[40m] offset 20m)))`,
		shift(recent+quartiles, before), number(math.Log1p(leastStep)),
		standardErrors, statistic(before, "p75"), statistic(before, "p25"), samples, beforeWindow,
		statistic(recent, "mean"), statistic(before, "mean"), number(1+confirming*leastStep),
		rate, recentWindow))
}

// heldBaseline keeps the baseline that a step was measured from, by reading its own last value.
// Otherwise the slow requests would become the baseline, and end the alert, within half an hour.
func (b builder) heldBaseline() rule {
	return b.record(beforeStep, `
		(
		  `+beforeStep+`
		  and ignoring (statistic) last_over_time(llmload:latency_step:ratio[2h])
		  unless ignoring (statistic) `+shift(recent+quartiles, beforeStep)+` < `+number(1+confirming*leastStep)+`
		)
		or (`+before+` and ignoring (statistic) llmload:latency_step:ratio)`)
}
