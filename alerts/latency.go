package alerts

// latencyGroup follows latency as users feel it, whatever its cause.
var latencyGroup = group{
	name:     "llmload-latency",
	interval: "1m",
	rules: []rule{
		knownProfile,
		steadyProfile,
		latencySamples(ttft),
		meanLatency(ttft),
		latencySamples(tpot),
		meanLatency(tpot),
		latencyBefore,
	},
}

// The histograms that are watched, each with its value of the label metric.
var (
	ttft = variant{
		Metric:    "ttft",
		Histogram: "llmload_time_to_first_token_seconds",
		Summary:   "llmload_replica_time_to_first_token_seconds",
	}
	tpot = variant{
		Metric:    "tpot",
		Histogram: "llmload_time_per_output_token_seconds",
		Summary:   "llmload_replica_time_per_output_token_seconds",
	}
)

// knownProfile has the hash of each profile whose past is worth keeping: one that runs, or whose fleet is asleep.
var knownProfile = rule{
	record: "llmload:known_profile:info",
	expr: `
		group by (target, model, profile, hash) (
		  llmload_profile_info
		  or last_over_time(llmload:known_profile:info[1h] offset 20m)
		    and on (target) (llmload_target_scales_to_zero unless on (target) llmload_profile_info)
		)`,
}

// steadyProfile has the hash of each profile that ran unchanged, and on time, for the whole window.
// The other series carry that hash, so a changed profile is never compared with its old self.
// A session is never steady: its turns are cold and warm by design.
var steadyProfile = rule{
	record: "llmload:steady_profile:info",
	expr: `
		group by (target, model, profile, hash) (llmload_profile_info)
		and on (target, model, profile) count by (target, model, profile) (
		  group by (target, model, profile, hash) (last_over_time(llmload_profile_info[8m]))
		) == 1
		unless on (target) max_over_time(llmload:late:bool[8m]) == 1
		unless on (target, profile) llmload_checks_total{check="prefix_cache"}`,
}

func latencySamples(latency variant) rule {
	return rule{
		record: "llmload:latency_samples:recent",
		labels: map[string]string{"metric": latency.Metric},
		with:   latency,
		expr: `
			(sum by (target, model, profile) (increase({{.Histogram}}_count[8m])) >= 20)
			* on (target, model, profile) group_left (hash) llmload:steady_profile:info`,
	}
}

func meanLatency(latency variant) rule {
	return rule{
		record: "llmload:latency_seconds:recent",
		labels: map[string]string{
			"metric":    latency.Metric, // promtool takes two rules with one name and the same labels for a mistake
			"statistic": "mean",
		},
		with: latency,
		expr: `
			(
			  sum by (target, model, profile) (increase({{.Histogram}}_sum[8m]))
			  / (sum by (target, model, profile) (increase({{.Histogram}}_count[8m])) > 0)
			)
			* on (target, model, profile) group_left (hash, metric)
			  llmload:latency_samples:recent{metric="{{.Metric}}"} ^ 0`,
	}
}

// latencyBefore is a median over time, so that a spike in the past does not raise the baseline.
var latencyBefore = rule{
	record: "llmload:latency_seconds:before",
	expr: `
		quantile_over_time(0.5, llmload:latency_seconds:recent[30m] offset 8m)
		and count_over_time(llmload:latency_seconds:recent[30m] offset 8m) >= 15`,
}
