package alerts

import "fmt"

const (
	perProfile = "target, profile"
	perReplica = "target, replica"
	// answered leaves out the requests that llmload itself cut short.
	answered = `llmload_requests_total{outcome!="incomplete"}`
)

// share is the part of whole that part makes up in the window, if part counted at least floor.
func share(part, whole, window, by string, floor int) string {
	return fmt.Sprintf("(%s >= %d)\n/ %s", count(part, window, by), floor, count(whole, window, by))
}

// symptomRules warn of a target that answers, but badly.
func (b builder) symptomRules() []rule {
	var rules []rule
	for _, l := range latencies {
		const by = perModel + ", replica"
		series := l.histogram + `{replica!=""}`
		rules = append(rules, b.record("llmload:replica_latency_seconds:median10m",
			b.histograms.Quantile(0.5, series, "10m", by)+"\nand "+b.histograms.Count(series, "10m", by)+" >= 30", "metric", l.metric))
	}
	return append(rules, b.replicaSlow(), b.replicaFailing(), b.requestsFailing(), b.stalling(), b.stuttering(), b.modelChanged(),
		b.checks("LLMLoadChecksFailing", "fail", `{result!="inconclusive", `+notFingerprint+`}`, b.CheckFailureRatio, "failed", "is giving wrong answers"),
		b.checks("LLMLoadChecksInconclusive", "inconclusive", "{"+notFingerprint+"}", 0.5, "reached the token cap before they could be judged by", "is giving answers that cannot be judged"),
	)
}

// replicaSlow compares a replica with the geometric mean of the others, which works from two replicas up.
// One that has more of the traffic, and does the same work as fast, is only busier.
func (b builder) replicaSlow() rule {
	const median, peers = "llmload:replica_latency_seconds:median10m", perModel + ", metric"
	return b.alert(alert{
		name: "LLMLoadReplicaSlow", severity: warning, wait: "10m",
		expr: `
			` + median + ` / exp(
			  (sum by (` + peers + `) (ln(` + median + `)) - on (` + peers + `) group_right () ln(` + median + `))
			  / on (` + peers + `) group_left () (count by (` + peers + `) (` + median + `) - 1 > 0)
			) - 1 > ` + number(b.SlowReplica) + `
			unless on (` + perModel + `, replica) (
			  max by (` + perModel + `, replica) (` + workRatio + `{measure=~"decode.*|prefill.*"}) < 1.15
			  and on (target, replica) ` + othersTokens(perReplica, "[10m]") + `
			  > on (target) group_left () 1.1 * clamp_min(avg by (target) ` + othersTokens(perReplica, "[10m]") + `, 1)
			)
			unless on (target) max_over_time(llmload:late:bool[10m]) == 1`,
		summary:     "Replica " + theReplica + " is slower than its peers",
		description: "The median " + theMetric + " of " + theReplica + " (profile {{ $labels.profile }}) was " + theShare + " above that of the other replicas in the last 10m.",
	})
}

func (b builder) replicaFailing() rule {
	failed, all := count(failures, "10m", perReplica), count(answered, "10m", perReplica)
	others := func(series, own string) string {
		return "(" + count(series, "10m", "target") + " - on (target) group_right () " + own + ")"
	}
	return b.alert(alert{
		name: "LLMLoadReplicaFailing", severity: warning, wait: "5m",
		expr: share(`llmload_errors_total{class!="auth", replica!=""}`, answered, "10m", perReplica, 5) + ` > ` + number(b.ErrorRatio) + `
			> 3 * ` + others(failures, failed) + `
			  / ` + others(answered, all) + `
			and on (target, replica) llmload:successes:increase90s > 0`,
		summary:     "Replica " + theReplica + " fails more than its peers",
		description: theShare + " of the requests to " + theReplica + " failed in the last 10m, over three times the share on the other replicas." + b.commonestFailure("target", "replica"),
	})
}

// requestsFailing is by model, so that it sees one broken adapter or profile on a target that is up.
func (b builder) requestsFailing() rule {
	return b.alert(alert{
		name: "LLMLoadRequestsFailing", severity: warning, wait: "5m",
		expr: share(failures, answered, "10m", perModel, 5) + ` > ` + number(b.ErrorRatio) + `
			and on (target) llmload:failures:increase3m
			unless on (target) llmload:target_down:bool`,
		summary:     "Requests to " + theTarget + " are failing",
		description: theShare + " of the requests {{ with $labels.model }}for {{ . }} {{ end }}to " + theProfile + " failed in the last 10m." + b.commonestFailure("target"),
	})
}

func (b builder) stalling() rule {
	return b.alert(alert{
		name: "LLMLoadStreamsStalling", severity: warning, wait: "1m",
		expr: count(`llmload_errors_total{class="stall"}`, "15m", perReplica) + ` >= 3
			unless on (target) llmload:target_down:bool`,
		summary:     "Replies from " + theServer + " stop halfway",
		description: theCount + " replies from " + theServer + " began and then sent nothing until stall_timeout, in the last 15m.",
	})
}

// stuttering sees the pauses that end before stall_timeout. The floor keeps one pause from being enough.
func (b builder) stuttering() rule {
	const gaps = "llmload_inter_token_latency_seconds"
	return b.alert(alert{
		name: "LLMLoadStreamsStuttering", severity: warning, wait: "5m",
		expr: b.histograms.Quantile(0.999, gaps, "15m", perModel) + ` > ` + number(b.Gap.Seconds()) + `
			and ` + b.histograms.Count(gaps, "15m", perModel) + ` >= 3000
			unless on (target) max_over_time(llmload:late:bool[15m]) == 1`,
		summary:     "Replies from " + theTarget + " pause halfway",
		description: "One gap in a thousand between outputs from " + theProfile + " was {{ $value | humanizeDuration }} or longer in the last 15m.",
	})
}

// checks is by replica, since one that talks nonsense would be lost in the average of many.
func (b builder) checks(name, result, among string, limit float64, verb, summary string) rule {
	return b.alert(alert{
		name: name, severity: warning, wait: "5m",
		expr:        share(`llmload_checks_total{result="`+result+`"}`, "llmload_checks_total"+among, "15m", perModel+", replica, check", 10) + " > " + number(limit),
		summary:     theServer + " " + summary,
		description: theShare + " of the answers of {{ $labels.model }} on " + theServer + " (profile {{ $labels.profile }}) " + verb + " check {{ $labels.check }} in the last 15m.",
	})
}
