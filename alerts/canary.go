package alerts

import "fmt"

const (
	// selected keeps the series of the processes that the selector chooses.
	selected   = " and on (job, instance) llmload_target_replicas"
	theProcess = "llmload{{ with $labels.instance }} at {{ . }}{{ end }}"
)

// canaryRules watch llmload itself. None pages: no user is hurt when the canary is.
func (b builder) canaryRules() []rule {
	return append(b.latenessRules(),
		b.alert(alert{
			name: "LLMLoadAbsent", severity: warning, wait: "5m",
			expr:        `absent(llmload_target_replicas)`,
			summary:     "llmload is not reporting",
			description: "Prometheus has had no series from llmload for 5m, so no other alert of it can fire.",
		}),
		b.alert(alert{
			name: "LLMLoadProcessDown", severity: warning, wait: "5m",
			expr:        `(up == 0 or ` + standsStill("2m") + `) and on (job, instance) last_over_time(llmload_target_replicas[1d])`,
			summary:     theProcess + " cannot be scraped",
			description: "Scrapes of " + theProcess + " have failed, or given the same old figures, for 5m, so the targets and replicas that only it probes are not watched.",
		}),
		b.alert(alert{
			name: "LLMLoadReplicasUnprobed", severity: warning, wait: "10m",
			expr: `
				max by (target) (llmload_target_replicas) - (
				  count by (target) (group by (target, replica) (llmload_requests_in_flight))
				  or 0 * max by (target) (llmload_target_replicas)
				) > 0`,
			summary:     "Some replicas of " + theTarget + " are not probed",
			description: "For 10m, no llmload process has probed " + theCount + " of the replicas of " + theTarget + ".",
		}),
		b.alert(alert{
			// The window outlasts Prometheus's longest default refresh, and the wait outlasts the window.
			name: "LLMLoadDiscoveryFailing", severity: warning, wait: "10m",
			expr:        count("llmload_discovery_errors_total", "6m", "target") + " > 0",
			summary:     "The list of replicas of " + theTarget + " may be out of date",
			description: "Discovery for " + theTarget + " keeps failing: " + theCount + " times in the last 6m. New replicas are not probed, and departed ones look down.",
		}),
		b.sendingNothing(),
		b.wentBlind(),
		b.skipping("LLMLoadSkipping", `reason=~"max_in_flight|budget|unready"`, b.SkipRatio, "10m", "llmload is skipping requests to "+theTarget),
		b.skipping("LLMLoadBackedOff", `reason="backoff"`, 0.5, "30m", "llmload has long been backing off from "+theTarget),
		b.alert(alert{
			name: "LLMLoadPaused", severity: warning, wait: "1h",
			expr:        `llmload_paused == 1` + selected,
			summary:     theProcess + " is paused",
			description: theProcess + " has been paused for 1h, and sees no outage until it is resumed.",
		}),
		b.alert(alert{
			name: "LLMLoadKeyRefused", severity: warning, wait: "2m",
			expr:        share(refusals, answered, "10m", "target", 2) + " > 0.25",
			summary:     theTarget + " refuses llmload's key",
			description: theShare + " of the requests to " + theTarget + " were refused for its key or its account in the last 10m. They say nothing of the server's health.",
		}),
		b.alert(alert{
			// The wait outlasts the window, and so the few refusals by which llmload learns what a server takes.
			name: "LLMLoadRequestsIncomplete", severity: warning, wait: "15m",
			expr: `
				(sum by (target) (
				  ` + count(`llmload_requests_total{outcome="incomplete"}`, "10m", perProfile) + `
				  unless ` + blindProfiles() + `
				) >= 2)
				/ ` + count("llmload_requests_total", "10m", "target") + ` > 0.1`,
			summary:     "llmload cannot complete its requests to " + theTarget,
			description: theShare + " of the requests to " + theTarget + " ended through llmload's own trouble in the last 10m.",
		}),
		b.alert(alert{
			name: "LLMLoadReloadFailed", severity: warning, wait: "5m",
			expr:        `llmload_config_last_reload_successful == 0` + selected,
			summary:     theProcess + " could not load its config",
			description: "For 5m, " + theProcess + " has run on an older config than the one in its file.",
		}),
		b.histogramsMissing(),
	)
}

// latenessRules record 1 for a target while any process that probes it is late, and 0 otherwise.
func (b builder) latenessRules() []rule {
	const perProcess = "target, job, instance"
	return []rule{
		b.record("llmload:late:bool", `
			group by (target) (
			  `+b.histograms.Quantile(0.9, "llmload_schedule_delay_seconds", "2m", perProcess)+` > `+number(b.ScheduleDelay.Seconds())+`
			  or `+count(`llmload_requests_skipped_total{reason="late"}`, "2m", perProcess)+`
			    > 0.1 * `+count("llmload_requests_total", "2m", perProcess)+`
			  or (llmload_target_replicas and on (job, instance) rate(llmload_frozen_seconds_total[2m]) > 0.1)
			)
			or 0 * group by (target) (llmload_target_replicas)`),
		b.alert(alert{
			name: "LLMLoadLate", severity: warning,
			expr: `
				sum_over_time(llmload:late:bool[30m]) * seconds(30s) >= seconds(5m)
				and max_over_time(llmload:late:bool[10m]) == 1`,
			summary:     "llmload is running late for " + theTarget,
			description: "llmload was late for {{ $value | humanizeDuration }} of the last 30m. While it is, " + theTarget + " is not blamed for latency.",
		}),
	}
}

// sendingNothing waits until ten sends were due, or, for a load with no rate, for the long window.
// A pause has its own alert, as has traffic that stopped because it can't be judged.
func (b builder) sendingNothing() rule {
	const rate = "llmload_configured_requests_per_second"
	idle := func(window string) string { return count("llmload_requests_total", window, perProfile) + " == 0" }
	due := func(window string) string {
		return fmt.Sprintf("(%s and sum by (%s) (avg_over_time(%s[%s])) * seconds(%[4]s) >= 10 and on (%[2]s) %[3]s offset %[4]s)", idle(window), perProfile, rate, window)
	}
	return b.alert(alert{
		name: "LLMLoadSendingNothing", severity: warning, wait: "5m",
		expr: `
			(
			  ` + due("5m") + `
			  or ` + due("1h") + `
			  or (` + idle("5m") + ` unless on (` + perProfile + `) ` + rate + `)
			)
			and sum by (` + perProfile + `) (llmload_requests_in_flight) == 0
			unless ` + blindProfiles() + `
			unless on (target) (llmload_target_replicas and on (job, instance) llmload_paused == 1)`,
		summary:     "llmload is sending nothing to " + theTarget,
		description: "No request to " + theProfile + " has been sent or has ended for 10m or more, though some were due.",
	})
}

// blindProfiles have stopped, but for asking now and then for what the server refuses.
func blindProfiles() string {
	return count(`llmload_requests_skipped_total{reason="blind"}`, "1h", perProfile) + " > 0"
}

// wentBlind leaves alone what could never be watched, and a server that is not answering at all.
func (b builder) wentBlind() rule {
	return b.alert(alert{
		name: "LLMLoadWentBlind", severity: warning, wait: "10m",
		expr: `
			group by (target, what, reason) (
			  llmload_blind and on (` + perModel + `, what) last_over_time(llmload_watched[1d])
			)
			unless on (target) (llmload:failures:increase3m and on (target, replica) llmload:successes:increase90s == 0)`,
		summary: "llmload can no longer watch {{ $labels.what }} on " + theTarget,
		description: "For 10m, llmload has been unable to watch {{ $labels.what }} on " + theTarget +
			", which it could in the last day. The reason is {{ $labels.reason }}.",
	})
}

func (b builder) skipping(name, reasons string, limit float64, wait, summary string) rule {
	return b.alert(alert{
		name: name, severity: warning, wait: wait,
		expr: `
			` + count("llmload_requests_skipped_total{"+reasons+"}", "5m", perProfile+", reason") + `
			/ on (` + perProfile + `) group_left () (
			  ` + count("llmload_requests_skipped_total", "5m", perProfile) + `
			  + ` + count("llmload_requests_total", "5m", perProfile) + `
			) > ` + number(limit) + `
			unless on (target) llmload:target_down:bool`,
		summary:     summary,
		description: theShare + " of the planned requests to " + theProfile + " are skipped for {{ $labels.reason }}. It has been over " + percent(limit) + " for " + wait + ".",
	})
}

// histogramsMissing counts edges, since a histogram that is only native still has a +Inf bucket in a text scrape.
func (b builder) histogramsMissing() rule {
	form, other := "classic", "native"
	present := `count by (target) (group by (target, le) (llmload_request_duration_seconds_bucket)) > 1`
	if b.NativeHistograms {
		form, other = other, form
		present = `group by (target) (histogram_count(llmload_request_duration_seconds))`
	}
	return b.alert(alert{
		name: "LLMLoadHistogramsMissing", severity: warning, wait: "10m",
		expr:    count(successes, "10m", "target") + " > 0\nunless " + present,
		summary: "Prometheus has no " + form + " histograms for " + theTarget,
		description: theCount + " requests to " + theTarget + " succeeded in the last 10m, but the " + form +
			" histograms that these rules read are absent, so no latency alert can fire. Try llmload rules --histograms=" + other + ".",
	})
}
