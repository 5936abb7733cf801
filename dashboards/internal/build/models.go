package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

var modelStates = modelTable(
	"Which model? Each one's state, worst first",
	`A model is failing if its latest requests all failed. The other states are of the last five minutes.`,
	8,
	modelState,
	column{
		title:    "Failed or missed",
		unit:     units.PercentUnit,
		decimals: 1,
		colours:  []dashboard.Threshold{{Color: "text"}, from(0.01, "orange"), from(0.1, "red")},
		expr: `
			(` + badShareQuery + `)
			and on (target, model) llmload_profile_info{target=~"$target"}`,
		with: fields{Window: "5m"},
	},
)

// modelState is the first figure that fits. A failure's time is that of the last step to see it, so the state lasts
// between the requests of a rare probe.
var modelState = column{
	title: "State",
	unit:  units.NoUnit,
	order: highestFirst,
	words: []word{
		0: {"Healthy", "green"},
		1: {"Asleep or paused", "text"},
		2: {"No recent reply", "text"},
		3: {"Missing an SLO", "orange"},
		4: {"Some errors", "orange"},
		5: {"A spare answers", "orange"},
		6: {"Failing checks", "red"},
		7: {"Key refused", "red"},
		8: {"Failing", "red"},
	},
	expr: `
		(
		  group by (target, model) (
		    increase(llmload_requests_skipped_total{
		      target=~"$target", model=~"$model", profile=~"$profile", reason=~"asleep|paused"
		    }[5m]) > 0
		    unless on (target, model)
		    increase(llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[2m]) > 0
		  )
		  or 8 * group by (target, model) (` + failedLastQuery(`class!="auth"`) + `
		  )
		  or 7 * group by (target, model) (` + failedLastQuery(`class="auth"`) + `
		  )
		  or 6 * group by (target, model) (
		    sum by (target, model, check) (
		      rate(llmload_checks_total{target=~"$target", model=~"$model", profile=~"$profile", result="fail"}[5m])
		    )
		    > 0.01 * sum by (target, model, check) (
		      rate(llmload_checks_total{target=~"$target", model=~"$model", profile=~"$profile"}[5m])
		    )
		  )
		  or 5 * group by (target, model) (increase(
		    llmload_remarks_total{target=~"$target", model=~"$model", profile=~"$profile", reason="fallback"}[5m]
		  ) > 0)
		  or 4 * group by (target, model) (
		    sum by (target, model, profile) (
		      rate(llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile", outcome="error"}[5m])
		    )
		    > 0.01 * sum by (target, model, profile) (
		      rate(llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[5m])
		    )
		  )
		  or 3 * group by (target, model) (
		    sum by (target, model, profile, slo) (rate(llmload_slo_requests_total{
		      target=~"$target", model=~"$model", profile=~"$profile", result="missed"
		    }[5m]))
		    > sum by (target, model, profile, slo) (
		      rate(llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[5m])
		    )
		    * (1 - min by (target, model, profile, slo) (llmload_slo_objective_ratio{target=~"$target"}))
		  )
		  or 0 * group by (target, model) (increase(
		    llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile", outcome="success"}[5m]
		  ) > 0)
		  or 2 * group by (target, model) (llmload_profile_info{target=~"$target"})
		)
		and on (target, model) llmload_profile_info{target=~"$target", model=~"$model", profile=~"$profile"}`,
}

// failedLastQuery has the models with failures of these classes after their last success. The second half is sooner
// for a model that gets many requests.
func failedLastQuery(classes string) string {
	return `
		    max_over_time(timestamp(
		      sum by (target, model) (increase(llmload_errors_total{
		        target=~"$target", model=~"$model", profile=~"$profile", ` + classes + `
		      }[2m])) > 0
		    )[2h:1m]) - 120
		    > max by (target, model) (max_over_time(
		      llmload_last_success_timestamp_seconds{target=~"$target", model=~"$model", profile=~"$profile"}[2h]
		    ))
		    or sum by (target, model) (increase(llmload_errors_total{
		      target=~"$target", model=~"$model", profile=~"$profile", ` + classes + `
		    }[1m])) >= 3
		    unless on (target, model) increase(
		      llmload_requests_total{target=~"$target", model=~"$model", profile=~"$profile", outcome="success"}[1m]
		    ) > 0`
}

// badShareQuery counts failures too, since a profile with no SLO can still fail.
const badShareQuery = `
	max by (target, model) (
	  sum by (target, model, slo) (rate(llmload_slo_requests_total{
	    target=~"$target", model=~"$model", profile=~"$profile", result="missed"
	  }[{{.Window}}]))
	  / (sum by (target, model, slo) (
	    rate(llmload_slo_requests_total{target=~"$target", model=~"$model", profile=~"$profile"}[{{.Window}}])
	  ) > 0)
	  or sum by (target, model) (increase(
	    llmload_errors_total{target=~"$target", model=~"$model", profile=~"$profile", class!="auth"}[{{.Window}}]
	  ))
	  / (sum by (target, model) (increase(llmload_requests_total{
	    target=~"$target", model=~"$model", profile=~"$profile", outcome!="incomplete"
	  }[{{.Window}}])) > 0)
	)`

var modelsOverTime = panel{
	title:       "Failed or missed an SLO, by model",
	description: "Share of each model's requests, for the eight with the highest peak.",
	unit:        units.PercentUnit,
	empty:       "None",
	queries: []query{{
		expr:   badShareQuery + ` > 0`,
		with:   fields{Window: "$__rate_interval"},
		legend: "{{target}} {{model}}",
		worst:  true,
	}},
}
