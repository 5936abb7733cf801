package alerts

import "fmt"

const (
	successes = `llmload_requests_total{outcome="success"}`
	// A refused key is the canary's trouble, not the server's.
	failures = `llmload_errors_total{class!="auth"}`
	refusals = `llmload_errors_total{class="auth"}`
	// An engine that was put to sleep holds its requests, and is not down.
	heldBySleep = `llmload_requests_skipped_total{reason="asleep"}`
)

// since is how far each series of a counter has moved in the window. Unlike increase, it is a whole
// number at any scrape interval, and it counts a series that first appears above zero.
func since(counter, window string) string {
	return fmt.Sprintf("(%[1]s - last_over_time(%[1]s[5m] offset %[2]s) >= 0 or %[1]s)", counter, window)
}

func (b builder) outageRules() []rule {
	return []rule{
		b.record("llmload:successes:increase90s", `sum by (target, replica) `+since(successes, "90s")),
		b.record("llmload:failures:increase3m", `sum by (target, replica, class) `+since(failures, "3m")+` > 0`),
		b.hanging(),
		b.targetDown(),
		b.alert(alert{
			name: "LLMLoadTargetDown", severity: critical, wait: "15s",
			expr:    `llmload:target_down:bool`,
			summary: theTarget + " is not answering",
			description: "No request to " + theTarget + " has succeeded for 90s or more." + b.commonestFailure("target") +
				"{{ with " + b.scope.lookup("sum(llmload:requests_hanging:sum{LABELS})", "target") + " }} {{ . | first | value }} are waiting with no output.{{ end }}" + b.likelyCause(),
		}),
		b.alert(alert{
			name: "LLMLoadNoReplicas", severity: critical, wait: "90s",
			expr:        `max by (target) (llmload_target_replicas) == 0`,
			summary:     theTarget + " has no replicas",
			description: "Discovery has found {{ $value }} replicas of " + theTarget + " for 90s or more.",
		}),
		b.alert(alert{
			name: "LLMLoadReplicaDown", severity: warning, wait: "3m",
			expr: `
				sum by (target, replica) (llmload:failures:increase3m{replica!=""}) >= 2
				and on (target, replica) llmload:successes:increase90s == 0
				unless on (target) llmload:target_down:bool`,
			summary:     "Replica " + theReplica + " is not answering",
			description: "No request to " + theReplica + " has succeeded for over 3m, and " + theCount + " failed in the last 3m." + b.commonestFailure("target", "replica"),
		}),
	}
}

// hanging sees a hung server before any timeout does: requests have been in flight for a whole
// minute with no output, in a profile whose replies take far less.
func (b builder) hanging() rule {
	const by = "target, profile"
	return b.record("llmload:requests_hanging:sum", `
		sum by (target, profile) (
		  llmload_requests_in_flight and min_over_time(llmload_requests_in_flight[1m]) > 0
		  unless on (target, replica) increase(`+heldBySleep+`[90s]) > 0
		)
		and on (target) sum by (target) (llmload:successes:increase90s) == 0
		and `+b.histograms.Mean("llmload_request_duration_seconds", "30m", by)+` < seconds(20s)
		unless `+b.histograms.Count("llmload_inter_token_latency_seconds", "1m", by)+` > 0
		unless on (target) (llmload_target_replicas and on (job, instance) `+standsStill("1m")+`)`)
}

// standsStill finds the processes whose last figures a Pushgateway keeps serving after their death.
func standsStill(window string) string {
	return fmt.Sprintf("(changes(%[1]s[%[2]s]) == 0 and count_over_time(%[1]s[%[2]s]) > 1)", "llmload_clock_timestamp_seconds", window)
}

// targetDown needs no success, and two requests that went wrong, so one failure never pages. The
// cases are: failures that are a real share of the sends, where the rest may be long replies under
// way; hanging requests; and failures at a very low rate. A target is left alone for its first 90s.
// Once down, it stays so until it answers, through a lull or a failed scrape.
func (b builder) targetDown() rule {
	const failed = `sum by (target) (llmload:failures:increase3m)`
	const hanging = `sum by (target) (llmload:requests_hanging:sum)`
	sent := b.histograms.Count("llmload_schedule_delay_seconds", "90s", "target")
	return b.record("llmload:target_down:bool", `
		group by (target) (
		  (
		    `+failed+` >= 2
		    and sum by (target) `+since(failures, "90s")+` > 0
		    unless (`+sent+` - `+count(`llmload_requests_total{outcome="incomplete"}`, "90s", "target")+` or `+sent+`) > 4 * `+failed+`
		  )
		  or `+hanging+` >= 2
		  or (`+hanging+` and `+failed+`)
		  or (
		    sum by (target) `+since(failures, "30m")+` >= 2
		    and `+failed+`
		    and sum by (target) `+since(successes, "30m")+` == 0
		    and on (target) llmload_target_replicas offset 10m
		  )
		)
		and sum by (target) (llmload:successes:increase90s) == 0
		and on (target) last_over_time(llmload_target_replicas[5m] offset 90s)
		or (
		  llmload:target_down:bool
		  and on (target) last_over_time(llmload_target_replicas[2m])
		  unless sum by (target) (llmload:successes:increase90s) > 0
		  unless sum by (target) `+since(refusals, "90s")+` > 0
		  `+unlessPaused+`
		)`)
}

func (b builder) commonestFailure(labels ...string) string {
	return "{{ with " + b.scope.lookup("topk(1, sum by (class) (llmload:failures:increase3m{LABELS}))", labels...) +
		` }} The commonest failure is {{ . | first | label "class" }}, with {{ . | first | value }} in 3m.{{ end }}`
}
