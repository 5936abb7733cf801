package alerts

// outageGroup pages for a target that is down, or else for each model of it that is. Every such state lasts until
// there is a success, through a lull, a failed scrape or a restart, so that no alert flaps between rare probes.
var outageGroup = group{
	name:     "llmload-outage",
	interval: "15s",
	rules: []rule{
		flowSuccesses,
		recentSuccesses,
		flowFailures,
		recentFailures,
		requestsHanging,
		lastSuccess,
		failingSince,
		unanswered,
		targetIsDown,
		keyIsRefused,
		modelIsFailing,
		modelIsDown,
		pairs,
		fullyProbed,
		down.verdict(),
		down.hop(),
		failing.verdict(),
		failing.hop(),
		targetDownAlert,
	},
}

// targetIsDown needs no success, and two requests that went wrong, so one failure never pages. Failures must be a
// real share of the sends, since the rest may be long replies under way. At a low rate they may be all that was asked
// of a target that is well, so they must also come from two models or all, and from two replicas or all. A failure
// to connect is no model's. A target is left alone for its first 90s. A refused key is no outage, and ends one
// when it takes the place of the failures.
var targetIsDown = rule{
	record: "llmload:target_down:bool",
	expr: `
		group by (target) (
		  sum by (target) (llmload:unanswered:sum{class!="auth"}) >= 2
		  and on (target) (
		    llmload:requests_hanging:sum
		    or sum by (target) (llmload:failures:increase3m) unless (
		      sum by (target) (increase(llmload_schedule_delay_seconds_count[90s]))
		        - sum by (target) (increase(llmload_requests_total{outcome="incomplete"}[90s]))
		      or sum by (target) (increase(llmload_schedule_delay_seconds_count[90s]))
		    ) > 4 * sum by (target) (llmload:failures:increase3m)
		  )
		  and on (target) (
		    count by (target) (group by (target, model) (
		      llmload:failing_since:timestamp{class!="auth"}
		        > on (target) group_left () max by (target) (llmload:last_success:timestamp)
		      and on (target, model) llmload:unanswered:sum
		    )) >= 2
		    or count by (target) (group by (target, model) (llmload:unanswered:sum))
		      == count by (target) (group by (target, model) (llmload:last_success:timestamp))
		    or llmload:unanswered:sum{class=~"dns|connect|tls"} and on (target, class) llmload:failures:increase3m
		  )
		  unless (
		    count by (target) (group by (target, replica) (llmload:unanswered:sum)) == 1
		    and on (target) llmload_target_replicas > 1
		    and on (target) (llmload:last_success:timestamp unless on (target, replica) llmload:failing_since:timestamp)
		    unless on (target) llmload:failures:increase3m >= 10
		  )
		)
		and sum by (target) (llmload:successes:increase90s) == 0
		and on (target) last_over_time(llmload_target_replicas[5m] offset 90s)
		or (
		  llmload:target_down:bool
		  and on (target) last_over_time(llmload_target_replicas[1h])
		  unless sum by (target) (llmload:successes:increase90s) > 0
		  unless on (target) (
		    llmload:failing_since:timestamp{class="auth"} > time() - {{seconds "90s"}}
		    or llmload:flow_failures:increase3m{class="auth"}
		      and on (target, model, profile, replica) llmload:failing_since:timestamp{class!="auth"}
		      unless on (target) llmload:failures:increase3m
		  )
		  unless on (target) llmload_target_paused == 1
		  unless on (target) (llmload_target_replicas == 0 and on (target) llmload_target_scales_to_zero)
		)`,
}

// keyIsRefused is for a whole target. A key that works for its other models is good, and then the model is down.
var keyIsRefused = rule{
	record: "llmload:key_refused:bool",
	expr: `
		(
		  group by (target) (
		    sum by (target) (llmload:unanswered:sum{class="auth"}) >= 2
		    and on (target) llmload:flow_failures:increase3m{class="auth"}
		    and (
		      count by (target) (group by (target, model) (
		        llmload:failing_since:timestamp{class="auth"}
		          > on (target) group_left () max by (target) (llmload:last_success:timestamp)
		      )) >= 2
		      or count by (target) (group by (target, model) (llmload:unanswered:sum))
		        == count by (target) (group by (target, model) (llmload:last_success:timestamp))
		    )
		  )
		  or llmload:key_refused:bool and on (target) last_over_time(llmload_target_replicas[1h])
		)
		unless sum by (target) (llmload:successes:increase90s) > 0
		unless llmload:target_down:bool
		unless on (target) llmload_target_paused == 1
		unless on (target) (llmload_target_replicas == 0 and on (target) llmload_target_scales_to_zero)`,
}

// modelIsFailing is targetIsDown for one model. What failed while the whole target did is no evidence: when that
// ends, most models have yet to be asked again. One that was down while others answered stays so.
var modelIsFailing = rule{
	record: "llmload:model_failing:bool",
	expr: `
		(
		  group by (target, model) (
		    sum by (target, model) (llmload:unanswered:sum{model!=""}) >= 2
		    and on (target, model) (
		      llmload:requests_hanging:sum
		      or sum by (target, model) (llmload:flow_failures:increase3m) unless (
		        sum by (target, model) (increase(llmload_schedule_delay_seconds_count[90s]))
		          - sum by (target, model) (increase(llmload_requests_total{outcome="incomplete"}[90s]))
		        or sum by (target, model) (increase(llmload_schedule_delay_seconds_count[90s]))
		      ) > 4 * sum by (target, model) (llmload:flow_failures:increase3m)
		    )
		    unless (
		      count by (target, model) (group by (target, model, replica) (llmload:unanswered:sum)) == 1
		      and on (target) llmload_target_replicas > 1
		      and on (target, model) (
		        llmload:last_success:timestamp unless on (target, model, replica) llmload:failing_since:timestamp
		      )
		      unless on (target, model) llmload:flow_failures:increase3m >= 10
		    )
		  )
		  and on (target, model) last_over_time(llmload:last_success:timestamp[5m] offset 90s)
		  and on (target) count by (target) (group by (target, model) (llmload:last_success:timestamp)) > 1
		  unless on (target) last_over_time(llmload:target_down:bool[3m30s])
		  unless on (target) last_over_time(llmload:key_refused:bool[3m30s])
		  or llmload:model_failing:bool and on (target, model) llmload:last_success:timestamp
		  or (
		    llmload:model_failing:bool and on (target) last_over_time(llmload_target_replicas[1h]) > 0
		    unless on (target) llmload:last_success:timestamp
		  )
		)
		unless on (target, model) llmload:flow_successes:increase90s > 0
		unless (
		  llmload:model_failing:bool and on (target) (llmload:target_down:bool or llmload:key_refused:bool)
		  unless min by (target, model) (llmload:failing_since:timestamp)
		    < on (target) group_left () max by (target) (llmload:last_success:timestamp)
		)
		unless on (target) llmload_target_paused == 1`,
}

// modelIsDown waits for another model to succeed, or a target that goes down would page once more for its first
// model. It gives up after 3m, unless another has just failed. A refusal waits on, since the key may be at fault.
var modelIsDown = rule{
	record: "llmload:model_down:bool",
	expr: `
		llmload:model_failing:bool and (
		  llmload:model_failing:bool and on (target) (
		    llmload_requests_total{outcome="success"}
		      - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 30s) > 0
		  )
		  or min by (target, model) (llmload:failing_since:timestamp)
		    < on (target) group_left () max by (target) (llmload:last_success:timestamp)
		  or min by (target, model) (llmload:failing_since:timestamp{class!="auth"}) < time() - {{seconds "3m"}}
		    unless on (target) llmload:failing_since:timestamp > time() - {{seconds "90s"}}
		  or llmload:model_down:bool
		)`,
}

// targetDownAlert has a model label if only that model is down. Its backends then answer, so its hop is that of
// failing requests.
var targetDownAlert = rule{
	alert:    "LLMLoadTargetDown",
	severity: critical,
	wait:     "15s",
	expr: `
		(
		  llmload:target_down:bool
		  * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="down"})
		  or llmload:model_down:bool
		  * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
		)
		and on (target) last_over_time(llmload_target_replicas[2m])
		unless on (target) llmload_target_paused == 1`,
	summary: `{{ with $labels.model }}Model {{ . }} of {{ end }}{{ $labels.target }} is not answering`,
	description: `
		No request {{ with $labels.model }}for {{ . }} {{ end }}to {{ $labels.target }} has succeeded for
		<<duration "90s">> or more.
		<<- template "target's commonest failure" . ->>
		{{ with printf "sum(llmload:requests_hanging:sum{%s})" $of | query }}
		{{ . | first | value }} are waiting with no output.{{ end }}
		<<- template "queue" .>>
		<<- template "hop" .>>
		<<- template "spare" .>>
		<<- template "link" .>>`,
}

var noReplicas = rule{
	alert:    "LLMLoadNoReplicas",
	severity: critical,
	wait:     "90s",
	expr: `
		(
		  max by (target) (llmload_target_replicas) == 0
		  unless on (target) llmload_target_scales_to_zero
		)
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="down"})
		unless on (target) llmload_target_paused == 1`,
	summary: `{{ $labels.target }} has no replicas`,
	description: `
		Discovery has found {{ $value }} replicas of {{ $labels.target }} for <<duration "90s">> or more.
		<<- template "hop" .>>
		<<- template "link" .>>`,
}
