package alerts

// A gateway's target may name the target that probes its servers directly. For each symptom, one rule says which
// targets show it, and another turns that into the labels of the symptom's alerts, which join them in:
//
//	backends  the direct target's name, on the alerts of both
//	via       gateway, on the gateway's alerts
//	hop       gateway or backends, and absent if nobody can vouch for the backends

// pairs keeps one pair for a gateway while two configs differ, since a second would break every join.
var pairs = rule{
	record: "llmload:pair:info",
	labels: map[string]string{"via": "gateway"},
	expr:   `topk by (target) (1, group by (target, backends) (last_over_time(llmload_backends_info[5m])))`,
}

// fullyProbed has the targets whose silence about a symptom means something.
var fullyProbed = rule{
	record: "llmload:fully_probed:bool",
	expr: `
		group by (target) (increase(llmload_requests_total{outcome="success"}[10m]) > 0)
		and max by (target) (llmload_target_replicas)
		  <= count by (target) (group by (target, replica) (llmload_requests_in_flight))
		unless on (target) llmload_target_paused == 1
		unless on (target) (llmload_target_replicas and on (job, instance) llmload_paused == 1)`,
}

// A symptom is a kind of trouble that backends pass on to their gateway.
type symptom struct {
	name string
	// alerts is a pattern for the names, without LLMLoad, of those that take its hop.
	alerts string
	// matchers narrow those alerts.
	matchers string
	// shown is 1 for a target that shows it, 0 for one that does not, and absent if that can't be told. It is
	// quicker than the alerts, so that it is known by the time that the gateway's fires.
	shown string
}

func (s symptom) verdict() rule {
	return rule{
		record: "llmload:symptom:bool",
		labels: map[string]string{"symptom": s.name},
		expr:   s.shown,
	}
}

// hop has a series for every target, which for an unpaired one has no more labels. A change of label would end an
// alert and start another, so it stands while one fires, and may only turn to backends while one is pending.
func (s symptom) hop() rule {
	return rule{
		record: "llmload:hop:info",
		labels: map[string]string{"symptom": s.name},
		with:   variant{Symptom: s.name, Alerts: `alertname=~"LLMLoad(` + s.alerts + `)"` + s.matchers},
		expr: `
			topk by (target) (1,
			  llmload:hop:info{symptom="{{.Symptom}}"}
			    and on (target) ALERTS{ {{- .Alerts}}, alertstate="firing"}
			  or on (target) label_replace(llmload:pair:info, "hop", "backends", "", "")
			    and on (backends) label_replace(
			      llmload:symptom:bool{symptom="{{.Symptom}}"} == 1, "backends", "$1", "target", "(.+)"
			    )
			  or on (target) llmload:hop:info{symptom="{{.Symptom}}"}
			    and on (target) ALERTS{ {{- .Alerts}}, alertstate="pending"}
			  or on (target) label_replace(llmload:pair:info, "hop", "gateway", "", "")
			    and on (backends) label_replace(
			      llmload:symptom:bool{symptom="{{.Symptom}}"} == 0 and on (target) llmload:fully_probed:bool,
			      "backends", "$1", "target", "(.+)"
			    )
			  or on (target) llmload:pair:info
			  or on (target) label_replace(
			    label_replace(group by (backends) (llmload:pair:info), "target", "$1", "backends", "(.+)"),
			    "hop", "backends", "", ""
			  )
			  or on (target) group by (target) (last_over_time(llmload_target_replicas[1h]))
			)`,
	}
}

// down looks back a minute, where the alert takes 90s, so a last success a little after the gateway's is no alibi.
var down = symptom{
	name:     "down",
	alerts:   "TargetDown|NoReplicas",
	matchers: `, model=""`,
	shown: `
		group by (target) (
		  (llmload:failures:increase3m or min_over_time(llmload_requests_in_flight[45s]) > 0)
		  unless on (target) (
		    llmload_requests_total{outcome="success"}
		      - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 1m) > 0
		  )
		  or llmload_target_replicas == 0
		)
		or 0 * group by (target) (llmload:successes:increase90s > 0)`,
}

var failing = symptom{
	name:   "failing",
	alerts: "TargetDown|RequestsFailing|ReplicaDown|ReplicaFailing|StreamsStalling|ModelChanged",
	shown: `
		group by (target) (
		  (sum by (target, model, replica) (increase(llmload_errors_total{class!="auth"}[10m])) >= 2)
		    / sum by (target, model, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m]))
		    > {{times 0.5 .ErrorRatio}}
		  or sum by (target) (increase(llmload_errors_total{class="stall"}[15m])) >= 2
		  or llmload:symptom:bool{symptom="down"} == 1
		  or llmload:model_failing:bool
		)
		or 0 * group by (target) (llmload:fully_probed:bool)`,
}

// burningFast counts every replica, and needs three times the budget, which chance seldom gives.
var burningFast = symptom{
	name:   "burning_fast",
	alerts: "SLOFastBurn",
	shown: `
		max by (target) (
		  sum by (target, model, profile, slo) (llmload:slo_missed:increase{window="5m"})
		  / (sum by (target, model, profile, slo) (llmload:slo_judged:increase{window="5m"}) > 0)
		  > bool on (target, profile, slo) group_left ()
		  (3 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2 or llmload:slo_budget:ratio)
		)`,
}

var burningSlowly = symptom{
	name:   "burning_slowly",
	alerts: "SLOSlowBurn",
	shown: `
		max by (target) (
		  llmload:slo_missed:ratio{window="6h"}
		  > bool on (target, profile, slo) group_left () llmload:slo_budget:ratio / 2
		)`,
}

var slower = symptom{
	name:   "slower",
	alerts: "LatencyRegression",
	shown: `
		group by (target) (llmload:work_slowdown:lasting)
		or max by (target) (llmload:work_slowdown:ratio > bool llmload:work_slowdown:limit / 2)`,
}

var creeping = symptom{
	name:   "creeping",
	alerts: "LatencyCreep",
	shown: `
		max by (target) (
		  quantile_over_time(0.5, llmload:work_drift:ratio{measure!="network_ttft"}[6h]) > bool {{times 0.5 .Creep}}
		)`,
}

// uneven can't be told of backends that are probed as one.
var uneven = symptom{
	name:   "uneven",
	alerts: "ReplicaSlow",
	shown: `
		max by (target) (
		  max by (target, model, profile, metric) (llmload:replica_latency_seconds:median10m)
		  / min by (target, model, profile, metric) (llmload:replica_latency_seconds:median10m) - 1
		  > bool {{times 0.5 .SlowReplica}}
		  and count by (target, model, profile, metric) (llmload:replica_latency_seconds:median10m) > 1
		)`,
}

var stuttering = symptom{
	name:   "stuttering",
	alerts: "StreamsStuttering",
	shown: `
		max by (target) (
		  histogram_quantile(0.999,
		    sum by (target, model, profile, le) (increase(llmload_inter_token_latency_seconds_bucket[15m]))
		  ) > bool {{times 0.5 .GapSeconds}}
		  and sum by (target, model, profile) (increase(llmload_inter_token_latency_seconds_count[15m])) >= 1000
		)`,
}
