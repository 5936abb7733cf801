package alerts

import "github.com/llmload/llmload/internal/catalog"

// workGroup compares the last minutes with the costs that costGroup has learnt.
// A rule that reads its own past, or that of a later rule, looks back by one step of learning: offset 20m.
var workGroup = group{
	name:     "llmload-work",
	interval: "1m",
	rules: []rule{
		recentWork,
		observedSeconds,
		expectedSeconds,
		workRatio,
		usualRatio(variant{Statistic: "mean", Function: "avg_over_time"}),
		usualRatio(variant{Statistic: "stddev", Function: "stddev_over_time"}),
		slowdown,
		slowdownFloor,
		slowdownLimit,
		overLimit,
		lastingSlowdown,
		calmRatio,
		slower.verdict(),
		slower.hop(),
		latencyRegression,
		busier,
	},
}

// recentWork takes the short window if that has plenty of samples, and else the long one. It leaves out sessions,
// and the replies that name no backend where others do, since those are a gateway's retries.
var recentWork = rule{
	record: "llmload:work:recent",
	expr: `
		(
		  sum by (target, model, profile, hash, measure, replica, batch_up_to, moment) (
		    increase(llmload_work_total{moment=~"n|x|y"}[7m])
		  )
		  and on (target, model, profile, hash, measure, replica)
		    sum by (target, model, profile, hash, measure, replica) (increase(llmload_work_total{moment="n"}[7m])) >= 20
		  or sum by (target, model, profile, hash, measure, replica, batch_up_to, moment) (
		    increase(llmload_work_total{moment=~"n|x|y"}[25m])
		  )
		)
		unless on (target) max_over_time(llmload:late:bool[7m]) == 1
		unless on (target, profile) llmload_checks_total{check="prefix_cache"}
		unless on (target, replica) group by (target) (llmload_work_total{moment="n", replica!=""})`,
}

var observedSeconds = rule{
	record: "llmload:work_seconds:observed",
	expr: `
		sum by (target, model, profile, hash, measure, replica) (sum without (moment) (llmload:work:recent{moment="y"}))
		/ (sum by (target, model, profile, hash, measure, replica) (llmload:work:recent{moment="n"}) >= 3)`,
}

// expectedSeconds is the time that the recent samples should have taken, by each cell's line. Above the loads that
// were seen, doubt excuses what the slope could not show, and no more than they took. A load with no past counts as
// normal, unless it took over 1.25 times what the line through all loads suggests.
var expectedSeconds = rule{
	record: "llmload:work_seconds:expected",
	expr: `
		sum by (target, model, profile, hash, measure, replica) (
		  (
		    sum without (moment) (llmload:work:recent{moment="n"})
		      * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		      sum without (term) (llmload:work:cost{term="y"} offset 20m)
		    + (
		      sum without (moment) (llmload:work:recent{moment="x"})
		      - sum without (moment) (llmload:work:recent{moment="n"})
		        * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		        sum without (term) (llmload:work:cost{term="x"} offset 20m)
		    )
		      * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		      sum without (term) (llmload:work:cost{term="slope"} offset 20m)
		  ) >= sum without (moment) (llmload:work:recent{moment="y"})
		  or (
		    sum without (moment) (llmload:work:recent{moment="n"})
		      * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		      sum without (term) (llmload:work:cost{term="y"} offset 20m)
		    + (
		      sum without (moment) (llmload:work:recent{moment="x"})
		      - sum without (moment) (llmload:work:recent{moment="n"})
		        * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		        sum without (term) (llmload:work:cost{term="x"} offset 20m)
		    )
		      * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		      sum without (term) (llmload:work:cost{term="slope"} offset 20m)
		    + clamp_min(
		      sum without (moment) (llmload:work:recent{moment="x"})
		      - sum without (moment) (llmload:work:recent{moment="n"})
		        * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		        sum without (term) (llmload:work:cost{term="x"} offset 20m),
		      0
		    )
		      * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		      sum without (term) (llmload:work:cost{term="doubt"} offset 20m)
		  ) < sum without (moment) (llmload:work:recent{moment="y"})
		  or sum without (moment) (llmload:work:recent{moment="y"})
		    and on (target, model, profile, hash, measure, batch_up_to) llmload:work:cost{term="y"} offset 20m
		  or 1.25 * (
		    clamp_min(
		      sum without (moment) (llmload:work:recent{moment="n"})
		        * on (target, model, profile, hash, measure) group_left ()
		        sum without (term) (llmload:work:cost{term="y", batch_up_to="overall"} offset 20m)
		      + (
		        sum without (moment) (llmload:work:recent{moment="x"})
		        - sum without (moment) (llmload:work:recent{moment="n"})
		          * on (target, model, profile, hash, measure) group_left ()
		          sum without (term) (llmload:work:cost{term="x", batch_up_to="overall"} offset 20m)
		      )
		        * on (target, model, profile, hash, measure) group_left ()
		        sum without (term) (llmload:work:cost{term="slope", batch_up_to="overall"} offset 20m)
		      + clamp_min(
		        sum without (moment) (llmload:work:recent{moment="x"})
		        - sum without (moment) (llmload:work:recent{moment="n"})
		          * on (target, model, profile, hash, measure) group_left ()
		          sum without (term) (llmload:work:cost{term="x", batch_up_to="overall"} offset 20m),
		        0
		      )
		        * on (target, model, profile, hash, measure) group_left ()
		        sum without (term) (llmload:work:cost{term="doubt", batch_up_to="overall"} offset 20m),
		      0
		    ) > 0
		  ) < sum without (moment) (llmload:work:recent{moment="y"})
		  or sum without (moment) (llmload:work:recent{moment="y"})
		    and on (target, model, profile, hash, measure)
		    sum without (term) (llmload:work:cost{term="y", batch_up_to="overall"} offset 20m)
		)
		/ (sum by (target, model, profile, hash, measure, replica) (llmload:work:recent{moment="n"}) >= 3) > 0`,
}

var workRatio = rule{
	record: "llmload:work:ratio",
	expr:   `llmload:work_seconds:observed / llmload:work_seconds:expected`,
}

// usualRatio is a statistic of a replica's calm past. It stands still while the replica is slower, and
// a new replica takes that of its slowest peer, past or present. While a fleet sleeps, only that is kept.
func usualRatio(v variant) rule {
	return rule{
		record: "llmload:work:usual_ratio",
		labels: map[string]string{"statistic": v.Statistic},
		with:   v,
		expr: `
			(
			  max by (target, model, profile, hash, measure, replica) (
			    last_over_time(llmload:work:usual_ratio{statistic="{{.Statistic}}"}[1d] offset 20m)
			  )
			    and llmload:work_slowdown:lasting offset 20m
			  or {{.Function}}(llmload:work:calm_ratio[1d] offset 20m)
			    and count_over_time(llmload:work:calm_ratio[1d] offset 20m) >= 30
			  or max by (target, model, profile, hash, measure, replica) (
			    last_over_time(llmload:work:usual_ratio{statistic="{{.Statistic}}"}[1d] offset 20m)
			  )
			  or llmload:work_seconds:observed * 0 + on (target, model, profile, hash, measure) group_left ()
			    max by (target, model, profile, hash, measure) (
			      max by (target, model, profile, hash, measure, replica) (
			        last_over_time(llmload:work:usual_ratio{statistic="{{.Statistic}}"}[1d] offset 20m)
			      )
			    )
			)
			and on (target, model, profile, hash, measure, replica) llmload_work_total{moment="n"}
			or max by (target, model, profile, hash, measure) (
			  last_over_time(llmload:work:usual_ratio{statistic="{{.Statistic}}"}[1h] offset 20m)
			)
			and on (target, model, profile, hash) llmload:known_profile:info
			unless on (target) llmload_profile_info`,
	}
}

var slowdown = rule{
	record: "llmload:work_slowdown:ratio",
	expr:   `llmload:work:ratio / max without (statistic) (llmload:work:usual_ratio{statistic="mean"}) - 1`,
}

// A floor is the multiple of the least slowdown that counts for a measure.
type floor struct {
	Measure catalog.Measure
	Factor  number
}

// The less a measure knows of the load, the more it needs.
var floors = []floor{
	{Measure: catalog.MeasureStep, Factor: 1},
	{Measure: catalog.MeasurePrefill, Factor: 2},
	{Measure: catalog.MeasureChunkedStep, Factor: 2.2},
	{Measure: catalog.MeasureBlindStep, Factor: 2.2},
	{Measure: catalog.MeasureFirstToken, Factor: 2.5},
	{Measure: catalog.MeasureAcceptance, Factor: 3.5},
	{Measure: catalog.MeasureBlindFirstToken, Factor: 4.5},
	{Measure: catalog.MeasureNetwork, Factor: 7},
}

// slowdownLimit is five standard deviations of the replica's own past, or the measure's floor if that is more.
var slowdownLimit = rule{
	record: "llmload:work_slowdown:limit",
	expr: `
		5 * max without (statistic) (llmload:work:usual_ratio{statistic="stddev"})
		/ max without (statistic) (llmload:work:usual_ratio{statistic="mean"}) > llmload:work_slowdown:floor
		or llmload:work_slowdown:floor * 1`,
}

// slowdownFloor widens for a TTFT with under twelve samples, since each has waited for a random part of a step.
var slowdownFloor = rule{
	record: "llmload:work_slowdown:floor",
	with:   variant{Floors: floors},
	expr: `
		(
		  {{- range $i, $_ := .Floors}}
		  {{if $i}}or {{end}}llmload:work:ratio{measure="{{.Measure}}"} * 0 + {{times .Factor $.MinRegression}}
		  {{- end}}
		)
		* (
		  sqrt(12 / (
		    sum without (batch_up_to, moment) (llmload:work:recent{moment="n", measure=~"prefill_ttft|unknown_ttft"}) < 12
		  ))
		  or llmload:work:ratio * 0 + 1
		)`,
}

// overLimit needs 20 ms more of the network, so that a doubling of a millisecond is no news.
var overLimit = rule{
	record: "llmload:work_slowdown:over_limit",
	expr: `
		llmload:work_slowdown:ratio > llmload:work_slowdown:limit
		unless llmload:work_seconds:observed{measure="network_ttft"} - llmload:work_seconds:expected < 0.02`,
}

// lastingSlowdown takes two thirds of the limit to stay slower, and a lull in the samples is no recovery.
var lastingSlowdown = rule{
	record: "llmload:work_slowdown:lasting",
	expr: `
		last_over_time(llmload:work_slowdown:ratio[1h]) * 1
		and last_over_time(llmload:work_slowdown:over_limit[2h])
		and (max_over_time(llmload:work_slowdown:ratio[10m]) or last_over_time(llmload:work_slowdown:ratio[1h]))
		  > 0.666667 * last_over_time(llmload:work_slowdown:limit[1h])
		and on (target, model, profile, hash, measure, replica) last_over_time(llmload_work_total{moment="n"}[10m])`,
}

var calmRatio = rule{
	record: "llmload:work:calm_ratio",
	expr:   `llmload:work:ratio unless llmload:work_slowdown:lasting`,
}
