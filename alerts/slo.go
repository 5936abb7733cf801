package alerts

import "slices"

var sloGroup = group{
	name:     "llmload-slo",
	interval: "30s",
	rules: slices.Concat(
		[]rule{errorBudget},
		sloWindows("5m", "30m", "1h", "6h"),
		[]rule{missedWithoutWorstReplica, burningFast.verdict(), burningFast.hop(), fastBurn},
	),
}

var errorBudget = rule{
	record: "llmload:slo_budget:ratio",
	expr:   `1 - min by (target, profile, slo) (llmload_slo_objective_ratio)`,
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

var sloJudged = rule{
	record: "llmload:slo_judged:increase",
	expr:   `sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total[{{.Window}}]))`,
}

// sloFailures reads two series a replica, where llmload_errors_total has one for each class.
var sloFailures = rule{
	record: "llmload:slo_failures:increase",
	expr: `
		sum by (target, profile, replica) (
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
		  sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total{result="missed"}[{{.Window}}]))
		  - sum without (window) (llmload:slo_judged:increase{window="{{.Window}}"})
		    * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[{{.Window}}]))
		  - on (target, profile, replica) group_left ()
		    sum without (window) (llmload:slo_failures:increase{window="{{.Window}}"}),
		  0
		)
		+ on (target, profile, replica) group_left ()
		  sum without (window) (llmload:slo_failures:increase{window="{{.Window}}"})
		<= sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total{result="missed"}[{{.Window}}]))
		or sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total{result="missed"}[{{.Window}}]))`,
}

// missedWithoutWorstReplica takes a gateway's backends for replicas. The misses that name none always count.
var missedWithoutWorstReplica = rule{
	record: "llmload:slo_missed_without_worst_replica:ratio",
	expr: `
		sum by (target, profile, slo, window) (
		  llmload:slo_missed:increase unless (
		    topk by (target, profile, slo, window) (1, llmload:slo_missed:increase{replica!=""})
		    and on (target) (
		      llmload_target_replicas > 1
		      or count by (target, profile, slo) (llmload:slo_judged:increase{window="1h", replica!=""} > 0) > 1
		    )
		  )
		)
		/ sum by (target, profile, slo, window) (
		  llmload:slo_judged:increase > 0
		  and (
		    llmload:slo_missed:increase unless (
		      topk by (target, profile, slo, window) (1, llmload:slo_missed:increase{replica!=""})
		      and on (target) (
		        llmload_target_replicas > 1
		        or count by (target, profile, slo) (llmload:slo_judged:increase{window="1h", replica!=""} > 0) > 1
		      )
		    )
		  )
		)`,
}

// fastBurn holds while a long window and a short one both miss more than a multiple of the budget. The long one
// makes it matter, and the short one says that it is still going on. With a loose objective that multiple could be
// over 100%, so the limit is at most halfway from the budget to total failure.
var fastBurn = rule{
	alert:    "LLMLoadSLOFastBurn",
	severity: critical,
	wait:     "2m",
	with:     variant{Window: "30m"},
	expr: `
		(
		  (
		    llmload:slo_missed_without_worst_replica:ratio{window="1h"} > on (target, profile, slo) (
		      14.4 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		      or (1 + llmload:slo_budget:ratio) / 2
		    )
		    and llmload:slo_missed_without_worst_replica:ratio{window="5m"} > on (target, profile, slo) (
		      14.4 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		      or (1 + llmload:slo_budget:ratio) / 2
		    )
		    and sum by (target, profile, slo) (llmload:slo_missed:increase{window="1h"}) >= {{.MinMissed}}
		  )
		  or (
		    llmload:slo_missed_without_worst_replica:ratio{window="6h"} > on (target, profile, slo) (
		      6 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		      or (1 + llmload:slo_budget:ratio) / 2
		    )
		    and llmload:slo_missed_without_worst_replica:ratio{window="30m"} > on (target, profile, slo) (
		      6 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		      or (1 + llmload:slo_budget:ratio) / 2
		    )
		    and sum by (target, profile, slo) (llmload:slo_missed:increase{window="6h"}) >= {{.MinMissed}}
		  )
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="burning_fast"})
		unless on (target) llmload_target_paused == 1`,
	summary: `{{ $labels.target }} is missing SLO {{ $labels.slo }}<<template "failing or slow" .>>`,
	description: `
		{{ $value | humanizePercentage }} of the requests to {{ $labels.target }} (profile {{ $labels.profile }})
		missed SLO {{ $labels.slo }} in the last <<duration "1h">> or <<duration "6h">><<template "objective" .>>.
		Of several replicas, the worst is not counted.
		<<- template "kinds of miss" .>>
		<<- template "queue" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}

var missedRatio = rule{
	record: "llmload:slo_missed:ratio",
	expr: `
		sum without (replica) (llmload:slo_missed:increase)
		/ (sum without (replica) (llmload:slo_judged:increase) > 0)`,
}

// slowBurn is fastBurn with a multiple of 1, over all replicas.
var slowBurn = rule{
	alert:    "LLMLoadSLOSlowBurn",
	severity: warning,
	wait:     "30m",
	with:     variant{Window: "6h"},
	expr: `
		(
		  llmload:slo_missed:ratio{window="3d"} > on (target, profile, slo) (
		    1 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		    or (1 + llmload:slo_budget:ratio) / 2
		  )
		  and llmload:slo_missed:ratio{window="6h"} > on (target, profile, slo) (
		    1 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
		    or (1 + llmload:slo_budget:ratio) / 2
		  )
		  and sum by (target, profile, slo) (llmload:slo_missed:increase{window="3d"}) >= {{.MinMissed}}
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="burning_slowly"})
		unless on (target) llmload_target_paused == 1`,
	summary: `
		{{ $labels.target }} is using up the error budget of SLO {{ $labels.slo }}<<template "failing or slow" .>>`,
	description: `
		{{ $value | humanizePercentage }} of the requests to {{ $labels.target }} (profile {{ $labels.profile }})
		missed SLO {{ $labels.slo }} in the last <<duration "3d">><<template "objective" .>>.
		<<- template "kinds of miss" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}
