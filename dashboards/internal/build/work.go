package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"github.com/llmload/llmload/internal/promql"
)

func workPanels(h promql.Histograms) []panel {
	against := func(title, what, measures string) panel {
		line := func(side string) string {
			return "avg by (" + perProfile + ") (" + canary("llmload:work_seconds:"+side, `measure=~"`+measures+`"`) + ")"
		}
		return graph(title, what+", against what the same load has cost before. If both rise, the server is busier. If only the first does, it is slower.", units.Seconds,
			overTime(line("observed"), profileName+" observed"), overTime(line("expected"), profileName+" expected")).orElse("This needs llmload's rules")
	}
	tpotBy := h.Mean(canary(tpot), interval, "target, replica")
	return []panel{
		against("Decode: observed and expected", "A decode step with no prefill in it", "decode_tpot|unknown_tpot"),
		against("Prefill: observed and expected", "The TTFT of a request that waited for no other", "prefill_ttft|unknown_ttft"),
		graph("TPOT by version", "The mean over the replicas that discovery gives each value of the label version.", units.Seconds,
			overTime("avg by (target, version) ("+tpotBy+" * on (target, replica) group_left (version) group by (target, replica, version) ("+
				ofTarget("llmload_replica_info", `version!=""`)+"))", "{{target}} {{version}}")).orElse("No replica has a version label"),
	}
}

func qualityPanels() [][]panel {
	const byCheck = "target, replica, check"
	failed := ratio(rate(canary("llmload_checks_total", `result="fail"`), "10m", byCheck), rate(canary("llmload_checks_total", `result!="inconclusive"`), "10m", byCheck))
	kept := ratio(serverRate(ofTarget("llmload_server_accepted_draft_tokens_total"), "target"), serverRate(ofTarget("llmload_server_draft_tokens_total"), "target"))
	return [][]panel{{
		graph("Failed checks", "Share of ten minutes' answers that failed, on the worst replicas. The fingerprint is a check too.", units.PercentUnit,
			overTime(worst(failed+" > 0"), replicaName+" {{check}}")).orElse("No check has failed"),
		graph("Finish reasons", "A shift between them is a change in the model or its template.", units.RequestsPerSecond,
			overTime(worst(rate(canary("llmload_finishes_total"), interval, "target, reason")), "{{target}} {{reason}}")),
		graph("Who answered", "Replicas whose replies name each model and system fingerprint.", units.Short,
			overTime(worst("count by (target, served_model, system_fingerprint) (group without (instance) ("+ofTarget("llmload_served_info")+"))"), "{{target}} {{served_model}} {{system_fingerprint}}")),
	}, {
		graph("Drafted tokens kept", "Acceptance in speculative decoding. When it falls, TPOT rises.", units.PercentUnit,
			overTime(kept+" or avg by (target) ("+ofTarget("llmload_server_draft_acceptance_ratio")+")", "{{target}}")).orElse("No speculative decoding"),
		graph("Corrupted requests", "Requests in which the server found logits that are not numbers. vLLM counts them only if it is asked to.", units.RequestsPerSecond,
			overTime(serverRate(ofTarget("llmload_server_corrupted_requests_total"), "target"), "{{target}}")).orElse("Not counted"),
	}}
}
