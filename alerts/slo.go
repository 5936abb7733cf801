package alerts

import "slices"

// Each model has a budget of its own. The counts are by model, and each share comes twice: for the whole target with
// no model label, and for each model where there are several. Only the whole has enough requests to see a thin spread.
var sloGroup = group{
	name:     "llmload-slo",
	interval: "30s",
	rules: slices.Concat(
		[]rule{errorBudget},
		sloWindows("5m", "30m", "1h", "6h"),
		[]rule{worstReplica, missedWithoutWorstReplica, burningFast.verdict(), burningFast.hop()},
		[]rule{overFastLimit, modelsApart(burningFast), fastBurn},
	),
}

// errorBudget looks back, as each reader of the objective does, so that a failed scrape ends no alert.
var errorBudget = rule{
	record: "llmload:slo_budget:ratio",
	expr:   `1 - min by (target, profile, slo) (last_over_time(llmload_slo_objective_ratio[5m]))`,
}

// sloWindows gives the three counts for each window.
func sloWindows(windows ...string) []rule {
	var rules []rule
	for _, window := range windows {
		for _, r := range []rule{sloJudged, sloFailures, sloMissed} {
			r.labels = map[string]string{"window": window}
			r.with = variant{Window: window}
			rules = append(rules, r)
		}
	}
	return rules
}

// sloJudged leaves out a model that has gone, whose misses would be held against those that stay.
var sloJudged = rule{
	record: "llmload:slo_judged:increase",
	expr: `
		sum by (target, model, profile, slo, replica) (increase(llmload_slo_requests_total[{{.Window}}]))
		and on (target, model, profile, slo) last_over_time(llmload_slo_objective_ratio[5m])`,
}

// sloFailures reads two series a replica, where llmload_errors_total may have one for each class.
var sloFailures = rule{
	record: "llmload:slo_failures:increase",
	expr: `
		sum by (target, model, profile, replica) (
		  increase(llmload_requests_total{outcome="error"}[{{.Window}}])
		  or -increase(llmload_errors_total{class="auth"}[{{.Window}}])
		)`,
}

// sloMissed counts the misses that are the server's. A failure always is. A slow request may be llmload's doing,
// so as many are excused as were sent while it was late, and all of them while it still is. It is never more
// than llmload counted, since the failures include confirmations, which no SLO judges.
var sloMissed = rule{
	record: "llmload:slo_missed:increase",
	expr: `
		clamp_min(
		  sum by (target, model, profile, slo, replica) (
		    increase(llmload_slo_requests_total{result="missed"}[{{.Window}}])
		  )
		  - sum without (window) (llmload:slo_judged:increase{window="{{.Window}}"})
		    * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[{{.Window}}]))
		  - on (target, model, profile, replica) group_left ()
		    sum without (window) (llmload:slo_failures:increase{window="{{.Window}}"}),
		  0
		)
		+ on (target, model, profile, replica) group_left ()
		  sum without (window) (llmload:slo_failures:increase{window="{{.Window}}"})
		<= sum by (target, model, profile, slo, replica) (
		  increase(llmload_slo_requests_total{result="missed"}[{{.Window}}])
		)
		or sum by (target, model, profile, slo, replica) (
		  increase(llmload_slo_requests_total{result="missed"}[{{.Window}}])
		)
		and ignoring (window) llmload:slo_judged:increase{window="{{.Window}}"}
		and on (target) llmload:late:bool`,
}

// worstReplica takes a gateway's backends for replicas. A model that only one replica serves has no worst.
var worstReplica = rule{
	record: "llmload:slo_worst_replica:increase",
	expr: `
		topk by (target, profile, slo, window) (1, sum without (model) (llmload:slo_missed:increase{replica!=""}))
		and on (target) (
		  llmload_target_replicas > 1
		  or count by (target, profile, slo) (
		    sum without (model) (llmload:slo_judged:increase{window="1h", replica!=""}) > 0
		  ) > 1
		)
		or topk by (target, model, profile, slo, window) (1, llmload:slo_missed:increase{model!="", replica!=""})
		and on (target, model) count by (target, model, profile, slo) (
		  llmload:slo_judged:increase{window="1h", replica!=""} > 0
		) > 1`,
}

// missedWithoutWorstReplica always counts the misses that name no replica.
var missedWithoutWorstReplica = rule{
	record: "llmload:slo_missed_without_worst_replica:ratio",
	expr: `
		sum without (model, replica) (
		  llmload:slo_missed:increase unless ignoring (model) llmload:slo_worst_replica:increase{model=""}
		)
		/ sum without (model, replica) (
		  llmload:slo_judged:increase > 0 unless ignoring (model) llmload:slo_worst_replica:increase{model=""}
		)
		or sum without (replica) (llmload:slo_missed:increase{model!=""} unless llmload:slo_worst_replica:increase)
		  / sum without (replica) (llmload:slo_judged:increase > 0 unless llmload:slo_worst_replica:increase)
		and on (target, profile, slo) count by (target, profile, slo) (
		  group by (target, model, profile, slo) (last_over_time(llmload_slo_objective_ratio{model!=""}[5m]))
		) > 1`,
}

// overFastLimit holds while a long window and a short one both miss more than a multiple of the budget. The long one
// makes it matter, and the short one says that it is still going on. With a loose objective that multiple could be
// over 100%, so the limit is at most halfway from the budget to total failure.
var overFastLimit = rule{
	record: "llmload:slo_burning:ratio",
	labels: map[string]string{"symptom": burningFast.name},
	expr: `
		(
		  llmload:slo_missed_without_worst_replica:ratio{window="1h"} > on (target, profile, slo) group_left () (
		    14.4 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		    or (1 + llmload:slo_budget:ratio) / 2
		  )
		  and ignoring (window)
		  llmload:slo_missed_without_worst_replica:ratio{window="5m"} > on (target, profile, slo) group_left () (
		    14.4 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		    or (1 + llmload:slo_budget:ratio) / 2
		  )
		  or
		  llmload:slo_missed_without_worst_replica:ratio{window="6h"} > on (target, profile, slo) group_left () (
		    6 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		    or (1 + llmload:slo_budget:ratio) / 2
		  )
		  and ignoring (window)
		  llmload:slo_missed_without_worst_replica:ratio{window="30m"} > on (target, profile, slo) group_left () (
		    6 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		    or (1 + llmload:slo_budget:ratio) / 2
		  )
		)
		and (
		  sum without (model, replica) (llmload:slo_missed:increase)
		  or sum without (replica) (llmload:slo_missed:increase)
		) >= {{.MinMissed}}`,
}

// modelsApart has the burning models that miss over 3.5 times the mean share of the others, which is
// share × (count + 2.5) > 3.5 × sum. It compares the long window, in which the models of a sick target stay alike
// from before the first one burns until after the last one has stopped. So none of them gets an alert of its own.
func modelsApart(burning symptom) rule {
	shares := map[symptom]string{burningFast: missedWithoutWorstReplica.record, burningSlowly: missedRatio.record}
	return rule{
		record: "llmload:slo_burning_apart:ratio",
		labels: map[string]string{"symptom": burning.name},
		with:   variant{Symptom: burning.name, Metric: shares[burning]},
		expr: `
			llmload:slo_burning:ratio{symptom="{{.Symptom}}", model!=""}
			and ignoring (symptom)
			  {{.Metric}}{model!=""}
			  * ignoring (model) group_left () (count without (model) ({{.Metric}}{model!=""}) + 2.5)
			  > ignoring (model) group_left () 3.5 * sum without (model) ({{.Metric}}{model!=""})`,
	}
}

// burnQuery names each model that burns apart. The whole target gets one alert, with its own share, for any other
// model that burns, or for burning itself while no model explains that. One that is down has its page already.
const burnQuery = `
	(
	  max by (target, model, profile, slo) (llmload:slo_burning_apart:ratio{symptom="{{.Symptom}}"})
	  or max by (target, profile, slo) (
	    {{.Metric}}{model=""} and on (target, profile, slo, window) (
	      llmload:slo_burning:ratio{symptom="{{.Symptom}}", model!=""}
	        unless on (target, model, profile, slo) llmload:slo_burning_apart:ratio{symptom="{{.Symptom}}"}
	        unless on (target, model) llmload:model_down:bool
	      or llmload:slo_burning:ratio{symptom="{{.Symptom}}", model=""}
	        unless on (target, profile, slo) llmload:slo_burning_apart:ratio{symptom="{{.Symptom}}"}
	        unless on (target) llmload:model_down:bool
	    )
	  )
	)
	* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="{{.Symptom}}"})
	unless on (target) llmload_target_paused == 1`

var fastBurn = rule{
	alert:    "LLMLoadSLOFastBurn",
	severity: critical,
	wait:     "2m",
	with:     variant{Window: "30m", Symptom: burningFast.name, Metric: missedWithoutWorstReplica.record},
	expr:     burnQuery,
	summary:  `<<template "whose budget">> is missing SLO {{ $labels.slo }}<<template "failing or slow" .>>`,
	description: `
		{{ $value | humanizePercentage }} of the requests to <<template "whose budget">>
		(profile {{ $labels.profile }}) missed SLO {{ $labels.slo }}
		in the last <<duration "1h">> or <<duration "6h">><<template "objective" .>>.
		Of several replicas, the worst is not counted.
		<<- template "burning models" .>>
		<<- template "kinds of miss" .>>
		<<- template "queue" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

var missedRatio = rule{
	record: "llmload:slo_missed:ratio",
	expr: `
		sum without (model, replica) (llmload:slo_missed:increase)
		/ (sum without (model, replica) (llmload:slo_judged:increase) > 0)
		or sum without (replica) (llmload:slo_missed:increase{model!=""})
		  / (sum without (replica) (llmload:slo_judged:increase) > 0)
		and on (target, profile, slo) count by (target, profile, slo) (
		  group by (target, model, profile, slo) (last_over_time(llmload_slo_objective_ratio{model!=""}[5m]))
		) > 1`,
}

// overSlowLimit is overFastLimit with a multiple of 1, over all replicas.
var overSlowLimit = rule{
	record: "llmload:slo_burning:ratio",
	labels: map[string]string{"symptom": burningSlowly.name},
	expr: `
		llmload:slo_missed:ratio{window="3d"} > on (target, profile, slo) group_left () llmload:slo_budget:ratio
		and ignoring (window)
		llmload:slo_missed:ratio{window="6h"} > on (target, profile, slo) group_left () llmload:slo_budget:ratio
		and (
		  sum without (model, replica) (llmload:slo_missed:increase{window="3d"})
		  or sum without (replica) (llmload:slo_missed:increase{window="3d"})
		) >= {{.MinMissed}}`,
}

var slowBurn = rule{
	alert:    "LLMLoadSLOSlowBurn",
	severity: warning,
	wait:     "30m",
	with:     variant{Window: "6h", Symptom: burningSlowly.name, Metric: missedRatio.record},
	expr:     burnQuery,
	summary: `
		<<template "whose budget">> is using up the error budget of SLO
		{{ $labels.slo }}<<template "failing or slow" .>>`,
	description: `
		{{ $value | humanizePercentage }} of the requests to <<template "whose budget">>
		(profile {{ $labels.profile }}) missed SLO {{ $labels.slo }}
		in the last <<duration "3d">><<template "objective" .>>.
		<<- template "burning models" .>>
		<<- template "kinds of miss" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}
