package alerts

var replicasGroup = group{
	name:     "llmload-replicas",
	interval: "15s",
	rules:    []rule{noReplicas, replicaIsDown, replicaDown},
}

// replicaIsDown leaves out the failures of a model that is down. A discovered replica is owed a request, so its
// failures add up at any rate, and it stays down until it answers. A gateway may just stop using a backend.
var replicaIsDown = rule{
	record: "llmload:replica_down:bool",
	expr: `
		(
		  group by (target, replica) (
		    sum by (target, replica) (
		      llmload:flow_failures:increase3m{class!="auth", replica!=""}
		      unless on (target, model) last_over_time(llmload:model_failing:bool[3m])
		    ) >= 2
		    or llmload:failing_since:timestamp{class!="auth"} < time() - {{seconds "3m30s"}}
		      and on (target, replica) llmload:failures:increase3m
		      and on (target) llmload_target_replicas > 1
		      unless on (target, model) llmload:model_failing:bool
		  )
		  unless on (target, replica) (
		    llmload:last_success:timestamp and on (target) llmload_target_replicas > 1
		    unless on (target, model, replica) llmload:failing_since:timestamp
		  )
		  unless on (target) last_over_time(llmload:target_down:bool[3m30s])
		  or llmload:replica_down:bool
		    and on (target, replica) llmload:failing_since:timestamp
		    and on (target) last_over_time(llmload_target_replicas[2m]) > 1
		)
		unless llmload:successes:increase90s > 0
		unless on (target) llmload:target_down:bool`,
}

var replicaDown = rule{
	alert:    "LLMLoadReplicaDown",
	severity: warning,
	wait:     "3m",
	expr: `
		llmload:replica_down:bool
		* on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
		unless on (target) llmload_target_paused == 1`,
	summary: `Replica {{ $labels.replica }} of {{ $labels.target }} is not answering`,
	description: `
		No request to {{ $labels.replica }} of {{ $labels.target }} has succeeded for over <<duration "3m">>.
		<<- template "replica's commonest failure" .>>
		<<- template "hop" .>>
		<<- template "link" .>>`,
}
