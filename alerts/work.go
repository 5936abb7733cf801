package alerts

import (
	"fmt"
	"strings"

	"github.com/llmload/llmload/internal/catalog"
)

// These rules learn what each piece of work costs at each load, and compare the last minutes with that.
// A rule that reads its own past, or that of a later rule, looks back by learningStep.
const (
	perMeasure        = perModel + ", hash, measure"
	perMeasureReplica = perMeasure + ", replica"
	perCell           = perMeasure + ", batch_up_to"

	workRecent = "llmload:work:recent"
	workLearnt = "llmload:work:learnt"
	workCost   = "llmload:work:cost"
	observed   = "llmload:work_seconds:observed"
	expected   = "llmload:work_seconds:expected"
	workRatio  = "llmload:work:ratio"
	calmRatio  = "llmload:work:calm_ratio"
	usualRatio = "llmload:work:usual_ratio"
	workLimit  = "llmload:work_slowdown:limit"
	slowdown   = "llmload:work_slowdown:ratio"
	overLimit  = "llmload:work_slowdown:over_limit"
	slower     = "llmload:work_slowdown:lasting"
	drift      = "llmload:work_drift:ratio"

	learningStep = " offset 20m"
	// kept is what remains of the learnt sums after a step: half after two days.
	kept = "0.9952"
	// A verdict takes the short window if that has plenty of samples, and else the long one.
	shortWindow, longWindow, plenty, fewest = "7m", "25m", "20", "3"
	// deviations is how far outside its own past a replica must be.
	deviations = "5"
	// unseenMargin is allowed over the line through all loads, at a load that has no past.
	unseenMargin = "1.25"
	// leastNetworkRise, in seconds, keeps a doubling of a millisecond from being news.
	leastNetworkRise = "0.02"
)

// floors are multiples of the least slowdown. The less a measure knows of the load, the more it needs.
var floors = []struct {
	measure catalog.Measure
	factor  float64
}{{catalog.MeasureStep, 1}, {catalog.MeasurePrefill, 2.2}, {catalog.MeasureFirstToken, 2.5}, {catalog.MeasureBlindStep, 2.5}, {catalog.MeasureBlindFirstToken, 5}, {catalog.MeasureNetwork, 8}}

// floor gives each series the least slowdown that counts for its measure. In series, %s stands for a matcher.
func floor(series string, least float64) string {
	var each []string
	for _, f := range floors {
		each = append(each, fmt.Sprintf(series, `{measure="`+f.measure+`"}`)+" * 0 + "+number(f.factor*least))
	}
	return "(\n  " + strings.Join(each, "\n  or ") + "\n)"
}

func (b builder) workRules() []rule {
	increase := func(matchers, window string) string {
		return count("llmload_work_total{"+matchers+"}", window, perMeasureReplica+", batch_up_to, moment")
	}
	const sums = `moment=~"n|x|y"`
	rules := []rule{b.record(workRecent, `
		(
		  `+increase(sums, shortWindow)+`
		  and on (`+perMeasureReplica+`) `+count(`llmload_work_total{moment="n"}`, shortWindow, perMeasureReplica)+` >= `+plenty+`
		  or `+increase(sums, longWindow)+`
		)
		unless on (target) max_over_time(llmload:late:bool[`+shortWindow+`]) == 1`)}
	rules = append(rules, b.comparison()...)
	rules = append(rules, b.verdict()...)
	rules = append(rules, b.learnt())
	rules = append(rules, b.costs()...)
	rules = append(rules, b.drift()...)
	return append(rules, b.regression(), b.busier())
}

// moment is one of the sums, without its label.
func moment(series, name string) string {
	return fmt.Sprintf("sum without (moment) (%s{moment=%q})", series, name)
}

func term(name, matchers, offset string) string {
	return fmt.Sprintf("sum without (term) (%s{term=%q%s}%s)", workCost, name, matchers, offset)
}

// predicted is the time that each cell's recent samples should have taken, by the costs that on finds.
// Above the loads that were seen, doubt adds what the slope could not show.
func predicted(on, matchers, offset string) string {
	times := func(name string) string { return " * on (" + on + ") group_left () " + term(name, matchers, offset) }
	n := moment(workRecent, "n")
	above := "(" + moment(workRecent, "x") + " - " + n + times("x") + ")"
	return "(\n  " + n + times("y") + "\n  + " + above + times("slope") + "\n  + clamp_min(" + above + ", 0)" + times("doubt") + "\n)"
}

func (b builder) comparison() []rule {
	const overall = `, batch_up_to="overall"`
	took, samples := moment(workRecent, "y"), "(sum by ("+perMeasureReplica+") ("+workRecent+`{moment="n"}) >= `+fewest+")"
	// A load with no past counts as normal, unless it is far above what all other loads suggest.
	lenient := "clamp_min(" + predicted(perMeasure, overall, learningStep) + ", 0)"
	return []rule{
		b.record(observed, "sum by ("+perMeasureReplica+") ("+took+")\n/ "+samples),
		b.record(expected, `
			sum by (`+perMeasureReplica+`) (
			`+predicted(perCell, "", learningStep)+`
			or `+unseenMargin+` * (`+lenient+` > 0) < `+took+`
			or `+took+` and on (`+perMeasure+`) `+term("y", overall, learningStep)+`
			) / `+samples+` > 0`),
		b.record(workRatio, observed+" / "+expected),
	}
}

// usual is a statistic of a replica's calm past. It stands still while the replica is slower, and
// a new replica takes that of its slowest peer, past or present.
func (b builder) usual(name, function string) rule {
	own, calm := fmt.Sprintf("%s{statistic=%q}", usualRatio, name), calmRatio+"[1d]"+learningStep
	last := "max by (" + perMeasureReplica + ") (last_over_time(" + own + "[1d]" + learningStep + "))"
	return b.record(usualRatio, `
		(
		  `+last+` and `+slower+learningStep+`
		  or `+function+`(`+calm+`) and count_over_time(`+calm+`) >= 30
		  or `+last+`
		  or `+observed+` * 0 + on (`+perMeasure+`) group_left () max by (`+perMeasure+`) (`+last+`)
		)
		and on (`+perMeasureReplica+`) llmload_work_total{moment="n"}`, "statistic", name)
}

func (b builder) verdict() []rule {
	mean := statistic(usualRatio, "mean")
	noise, least := deviations+" * "+statistic(usualRatio, "stddev")+" / "+mean, floor(workRatio+"%s", b.MinRegression)
	return []rule{
		b.usual("mean", "avg_over_time"), b.usual("stddev", "stddev_over_time"),
		b.record(slowdown, workRatio+" / "+mean+" - 1"),
		b.record(workLimit, noise+" > "+least+"\nor "+least),
		// Overlaps are few, so TTFT must at least lean the same way.
		b.record(overLimit, slowdown+" > "+workLimit+`
			unless `+observed+`{measure="`+string(catalog.MeasureNetwork)+`"} - `+expected+` < `+leastNetworkRise+`
			unless (`+slowdown+`{measure="`+string(catalog.MeasurePrefill)+`"} unless ignoring (measure) `+slowdown+`{measure="`+string(catalog.MeasureFirstToken)+`"} > `+number(0.4*b.MinRegression)+`)`),
		// It takes less to stay slower than to become so, and a lull in the samples is no recovery.
		b.record(slower, `
			last_over_time(`+slowdown+`[1h]) * 1
			and last_over_time(`+overLimit+`[2h])
			and (max_over_time(`+slowdown+`[10m]) or last_over_time(`+slowdown+`[1h])) > `+number(confirming)+` * last_over_time(`+workLimit+`[1h])
			and on (`+perMeasureReplica+`) last_over_time(llmload_work_total{moment="n"}[10m])`),
		b.record(calmRatio, workRatio+" unless "+slower),
	}
}

// learnt adds each step's samples to the sums, which all replicas share. It runs ten minutes behind,
// so that a slowdown is seen before it could be learnt.
func (b builder) learnt() rule {
	past := kept + " * last_over_time(" + workLearnt + "[1d]" + learningStep + ")"
	return b.record(workLearnt, `
		sum by (`+perCell+`, moment) (
		  label_replace(`+past+`, "replica", "#past", "", "")
		  or increase(llmload_work_total{batch_up_to!="`+catalog.Queued+`"}[20m] offset 10m)
		    unless on (`+perMeasureReplica+`) last_over_time(`+slower+`[30m])
		    unless on (target) max_over_time(llmload:late:bool[30m]) == 1
		)
		and on (`+perModel+`, hash) llmload_profile_info`)
}

// costs fit a line in each cell, and one through them all. Where the load has hardly varied, the
// slope is in doubt, and time is allowed to grow in proportion to load, which no engine exceeds.
func (b builder) costs() []rule {
	const means = "llmload:work:mean"
	x, y := moment(means, "x"), moment(means, "y")
	// A spread of load below 5% of its mean shows no slope; the line through all cells needs 30%.
	prior := `(sum without (moment) (` + means + `{moment="x", batch_up_to="overall"}) * 0.3 or ` + x + ` * 0.05) ^ 2`
	variance := "(clamp_min(" + moment(means, "xx") + " - " + x + " ^ 2, 0) + " + prior + ")"
	mean := func(sums, by string) string {
		return fmt.Sprintf("sum by (%[2]s, moment) (%[1]s)\n/ on (%[2]s) group_left () (sum by (%[2]s) (%[1]s{moment=\"n\"}) >= 10)", sums, by)
	}
	return []rule{
		b.record(means, mean(workLearnt, perCell)+"\nor label_replace("+mean(workLearnt, perMeasure)+`, "batch_up_to", "overall", "", "")`),
		b.record(workCost, x, "term", "x"),
		b.record(workCost, y, "term", "y"),
		b.record(workCost, "clamp_min("+moment(means, "xy")+" - "+x+" * "+y+", 0)\n/ "+variance, "term", "slope"),
		b.record(workCost, prior+" * "+y+" / "+x+"\n/ "+variance, "term", "doubt"),
	}
}

// drift compares the last minutes with the oldest costs that there are, from one to seven days back.
func (b builder) drift() []rule {
	const oldCost = "llmload:work:old_cost"
	var ages []string
	for _, age := range []string{"7d", "5d", "4d", "3d", "2d", "1d"} {
		ages = append(ages, workCost+" offset "+age)
	}
	then := strings.ReplaceAll(predicted(perCell, "", ""), workCost, oldCost)
	calm := "\nand on (" + perMeasureReplica + ") " + calmRatio
	return []rule{
		b.record(oldCost, strings.Join(ages, "\nor ")),
		b.record(drift, `
			sum by (`+perMeasure+`) (`+moment(workRecent, "y")+` and on (`+perCell+`) `+oldCost+calm+`)
			/ (sum by (`+perMeasure+`) (`+then+calm+`) > 0) - 1`),
	}
}
