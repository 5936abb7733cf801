package alerts

// These rules keep what has gone wrong since the latest success, however long ago that was, so that an outage is
// seen at any rate. A flow is one profile's traffic to one model on one replica.
//
// They count by subtracting a counter's old value. Unlike increase, that gives a whole number at any scrape
// interval, and counts a series that first appears above zero. A replica's errors do, and after a restart they do
// so again: where its flow was scraped without them, their old value is zero, and not the last that was seen.

var flowSuccesses = rule{
	record: "llmload:flow_successes:increase90s",
	expr: `
		sum by (target, model, profile, replica) (
		  llmload_requests_total{outcome="success"}
		    - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 90s) >= 0
		  or llmload_requests_total{outcome="success"}
		)`,
}

var recentSuccesses = rule{
	record: "llmload:successes:increase90s",
	expr:   `sum by (target, replica) (llmload:flow_successes:increase90s)`,
}

var flowFailures = rule{
	record: "llmload:flow_failures:increase3m",
	expr: `
		sum by (target, model, profile, replica, class) (
		  (llmload_errors_total unless llmload_errors_total offset 3m)
		    and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 3m
		  or llmload_errors_total - last_over_time(llmload_errors_total[5m] offset 3m) >= 0
		  or llmload_errors_total
		) > 0`,
}

var recentFailures = rule{
	record: "llmload:failures:increase3m",
	expr:   `sum by (target, replica, class) (llmload:flow_failures:increase3m{class!="auth"})`,
}

// requestsHanging sees a hung model before any timeout does: requests have been in flight for a whole minute with
// no output, in a profile whose replies take far less. An engine that was put to sleep holds its requests, and is
// not down. A clock that stands still is a dead process, whose last figures a Pushgateway keeps serving.
var requestsHanging = rule{
	record: "llmload:requests_hanging:sum",
	expr: `
		sum by (target, model, profile, replica) (
		  llmload_requests_in_flight and min_over_time(llmload_requests_in_flight[1m]) > 0
		  unless on (target, replica) increase(llmload_requests_skipped_total{reason="asleep"}[90s]) > 0
		)
		and on (target, model) sum by (target, model) (llmload:flow_successes:increase90s) == 0
		and on (target, model, profile) (
		  sum by (target, model, profile) (increase(llmload_request_duration_seconds_sum[30m]))
		  / (sum by (target, model, profile) (increase(llmload_request_duration_seconds_count[30m])) > 0)
		) < {{seconds "20s"}}
		unless on (target, model, profile) (
		  sum by (target, model, profile) (increase(llmload_inter_token_latency_seconds_count[1m])) > 0
		)
		unless on (target) (
		  llmload_target_replicas and on (job, instance) (
		    changes(llmload_clock_timestamp_seconds[1m]) == 0
		    and count_over_time(llmload_clock_timestamp_seconds[1m]) > 1
		  )
		)`,
}

// lastSuccess has each flow that is probed, and not one whose old counts are only on show. It is 0 before the first
// success, and at least 90s ago. Unlike llmload's own gauge, it outlasts a restart and needs no clocks to agree.
var lastSuccess = rule{
	record: "llmload:last_success:timestamp",
	expr: `
		(
		  0 * (llmload:flow_successes:increase90s > 0) + time() - {{seconds "90s"}}
		  or llmload:last_success:timestamp and last_over_time(llmload:flow_successes:increase90s[2m])
		  or 0 * llmload:flow_successes:increase90s
		)
		unless (
		  llmload:flow_successes:increase90s and on (target) llmload_profile_info
		  unless on (target, model) last_over_time(llmload_profile_info[1m])
		)`,
}

// failingSince has each class that has failed since the flow's latest success, and no class for requests that hang.
// A gateway chooses among its backends, so there the success of any one counts for all.
var failingSince = rule{
	record: "llmload:failing_since:timestamp",
	expr: `
		(
		  llmload:failing_since:timestamp
		  or time() * group by (target, model, profile, replica, class) (
		    (
		      (llmload_errors_total unless llmload_errors_total offset 90s)
		        and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 90s
		      or llmload_errors_total - last_over_time(llmload_errors_total[5m] offset 90s) >= 0
		      or llmload_errors_total
		    ) > 0
		    or llmload:requests_hanging:sum
		  )
		)
		and on (target, model, profile, replica) llmload:last_success:timestamp
		unless on (target, model, profile, replica) llmload:flow_successes:increase90s > 0
		unless on (target, model, profile) (
		  llmload:flow_successes:increase90s > 0 unless on (target) llmload_target_replicas > 1
		)
		unless on (target) llmload_target_paused == 1`,
}

// unanswered is the least number of requests that have failed or hang since their model's latest success: those of
// the last 3m, and one if the first is older. A failure counts once a minute has shown that it was no blip. A flow
// that was failing already while its model answered is broken by itself, and counts only if it fails often.
var unanswered = rule{
	record: "llmload:unanswered:sum",
	expr: `
		sum by (target, model, replica, class) (
		  (
		    llmload:flow_failures:increase3m and on (target, model, profile, replica) (
		      llmload:flow_failures:increase3m offset 1m
		      or llmload:requests_hanging:sum
		      or llmload:failing_since:timestamp < time() - {{seconds "1m"}}
		    )
		    or label_replace(
		      0 * (llmload:failing_since:timestamp{class=~".+"} < time() - {{seconds "3m30s"}}) + 1,
		      "window", "earlier", "", ""
		    )
		    or llmload:requests_hanging:sum
		  )
		  and on (target, model, profile, replica) (
		    llmload:failing_since:timestamp
		      > on (target, model) group_left () max by (target, model) (llmload:last_success:timestamp)
		    or llmload:failing_since:timestamp and llmload:flow_failures:increase3m >= 10
		  )
		)
		unless on (target, model) llmload:flow_successes:increase90s > 0`,
}
