package alerts

// approvedMarks keeps the first reference that llmload had under each hash. llmload itself forgets it at a restart.
var approvedMarks = rule{
	record: "llmload:fingerprint:approved",
	expr: `
		(
		  max by (target, model, profile, hash, prompt_index) (last_over_time(llmload:fingerprint:approved[1d]))
		  or max by (target, model, profile, hash, prompt_index) (llmload_fingerprint_reference)
		)
		and on (target, model, profile, hash) llmload:known_profile:info`,
}

// wrongReference is there while llmload's reference is not the approved one, so that its verdicts mislead.
var wrongReference = rule{
	record: "llmload:fingerprint:relearnt",
	expr: `
		quantile by (target, model, profile, hash) (0.5, abs(
		  llmload_fingerprint_reference
		  - on (target, model, profile, hash, prompt_index) group_left () llmload:fingerprint:approved
		))
		> on (target, model, profile, hash) max by (target, model, profile, hash) (llmload_fingerprint_limit)`,
}

// changedShare is the share of a replica's fingerprints that are not the approved model's. It takes the first of:
//   - the marks, if llmload has lately had a wrong reference;
//   - llmload's verdicts, in the shortest window that has enough under one hash, which needs about twenty probes;
//   - its own last value, as while llmload learns after a restart.
var changedShare = rule{
	record: "llmload:fingerprint:changed_ratio",
	with:   variant{Spans: []span{{Window: "2m", Least: 10}, {Window: "10m", Least: 10}, {Window: "1h", Least: 10}}},
	expr: `
		avg by (target, model, profile, hash, replica) (
		  abs(
		    llmload_fingerprint_latest
		    - on (target, model, profile, hash, prompt_index) group_left () llmload:fingerprint:approved
		  )
		  > bool on (target, model, profile, hash) group_left ()
		  max by (target, model, profile, hash) (llmload_fingerprint_limit)
		)
		and count by (target, model, profile, hash, replica) (llmload_fingerprint_latest) >= 4
		and on (target, model, profile, hash) last_over_time(llmload:fingerprint:relearnt[1h])
		or (
		  {{- range $i, $_ := .Spans}}
		  {{if $i}}or {{end}}sum by (target, model, profile, replica) (
		    increase(llmload_checks_total{check="fingerprint", result="fail"}[{{.Window}}])
		  ) / (sum by (target, model, profile, replica) (
		    increase(llmload_checks_total{check="fingerprint", result!="inconclusive"}[{{.Window}}])
		  ) >= {{.Least}})
		  unless on (target, model, profile) count by (target, model, profile) (
		    group by (target, model, profile, hash) (last_over_time(llmload_profile_info[{{.Window}}]))
		  ) > 1
		  {{- end}}
		)
		* on (target, model, profile) group_left (hash)
		  topk by (target, model, profile) (1, group by (target, model, profile, hash) (llmload_profile_info))
		unless on (target, model, profile, hash) last_over_time(llmload:fingerprint:relearnt[1h])
		or max by (target, model, profile, hash, replica) (last_over_time(llmload:fingerprint:changed_ratio[1d]))
		and on (target, model, profile, replica) last_over_time(llmload_checks_total{check="fingerprint"}[10m])
		and on (target, model, profile, hash) (
		  llmload_profile_info
		  or last_over_time(llmload_profile_info[10m]) unless on (target, model, profile) llmload_profile_info
		)`,
}
