package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

var canaryRow = row{
	title: "The canary's own health",
	lines: [][]panel{
		{sinceLastSuccess, configLoaded, paused, frozen},
		{plannedAndEnded, skippedByReason, scheduleDelay},
	},
}

var sinceLastSuccess = panel{
	title:       "Since the last success",
	description: "Time since a request to each target last succeeded. A target that has never answered shows decades.",
	unit:        units.Seconds,
	look:        figure("green", from(120, "red")),
	queries: []query{{
		expr: `
			time() - max by (target) (
			  llmload_last_success_timestamp_seconds{target=~"$target", model=~"$model", profile=~"$profile"}
			)`,
		legend:  "{{target}}",
		instant: true,
	}},
}

// A process's own series have no target, so the join keeps the processes that probe the chosen ones.
var configLoaded = panel{
	title:       "Config loaded",
	description: "Whether each process could load its config file at the latest attempt.",
	unit:        units.BoolYesNo,
	look:        figure("red", from(1, "green")),
	queries: []query{{
		expr: `
			max by (instance) (
			  llmload_config_last_reload_successful
			  and on (job, instance) llmload_target_replicas{target=~"$target"}
			)`,
		legend:  "{{instance}}",
		instant: true,
	}},
}

var paused = panel{
	title:       "Paused",
	description: "A paused process sends nothing, and sees no outage.",
	unit:        units.BoolYesNo,
	look:        figure("green", from(1, "orange")),
	queries: []query{{
		expr: `
			max by (instance) (
			  llmload_paused
			  and on (job, instance) llmload_target_replicas{target=~"$target"}
			)`,
		legend:  "{{instance}}",
		instant: true,
	}},
}

var frozen = panel{
	title:       "Frozen",
	description: "Time within the range in which each process did not run, or waited long behind its own work.",
	unit:        units.Seconds,
	look:        figure("green", from(1, "orange")),
	queries: []query{{
		expr: `
			max by (instance) (
			  increase(llmload_frozen_seconds_total[$__range])
			  and on (job, instance) llmload_target_replicas{target=~"$target"}
			)`,
		legend:  "{{instance}}",
		instant: true,
	}},
}

var plannedAndEnded = panel{
	title:       "Planned and ended",
	description: "The configured rate beside the real one. A load with a fixed concurrency has no planned rate.",
	unit:        units.RequestsPerSecond,
	queries: []query{
		{
			expr: `
			sum by (target) (
			  llmload_configured_requests_per_second{target=~"$target", model=~"$model", profile=~"$profile"}
			)`,
			legend: "{{target}} planned",
		},
		{
			expr: `
			sum by (target) (rate(
			  llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval]
			))`,
			legend: "{{target}} ended",
		},
	},
}

var skippedByReason = panel{
	title:       "Skipped by reason",
	description: "Planned requests that were not sent.",
	unit:        units.RequestsPerSecond,
	queries: []query{{
		expr: `
			sum by (reason) (rate(
			  llmload_requests_skipped_total{target=~"$target", model=~"$model", profile=~"$profile"}[$__rate_interval]
			))`,
		legend: "{{reason}}",
	}},
}

var scheduleDelay = panel{
	title: "Schedule delay",
	description: `
		The 90th percentile of how late llmload sent. Above 20 ms it is short of CPU, and its timings are too high.`,
	unit: units.Seconds,
	queries: []query{{
		expr: `
			histogram_quantile(0.9,
			  sum by (instance, le) (increase(llmload_schedule_delay_seconds_bucket{
			    target=~"$target", model=~"$model", profile=~"$profile"
			  }[$__rate_interval]))
			)`,
		legend: "{{instance}}",
	}},
}
