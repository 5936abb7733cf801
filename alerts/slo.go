package alerts

import "fmt"

const (
	perSLO        = "target, profile, slo"
	perSLOReplica = perSLO + ", replica"
)

// burn is a rate at which the error budget may go, over a long window and a short one. The long
// window makes it matter, and the short one says that it is still going on.
type burn struct {
	factor      float64
	long, short string
}

func (b builder) fastBurnRules() []rule {
	rules := []rule{b.record("llmload:slo_budget:ratio", `1 - min by (`+perSLO+`) (llmload_slo_objective_ratio)`)}
	for _, window := range []string{"5m", "30m", "1h", "6h"} {
		rules = append(rules, b.sloWindow(window)...)
	}
	const ratio = "llmload:slo_missed_without_worst_replica:ratio"
	const perWindow = perSLO + ", window"
	const others = `llmload:slo_missed:increase unless (
		    topk by (` + perWindow + `) (1, llmload:slo_missed:increase) and on (target) llmload_target_replicas > 1
		  )`
	return append(rules,
		b.record(ratio, `
			sum by (`+perWindow+`) (
			  `+others+`
			) / sum by (`+perWindow+`) (
			  llmload:slo_judged:increase > 0 and (`+others+`)
			)`),
		b.alert(alert{
			name: "LLMLoadSLOFastBurn", severity: critical, wait: "2m",
			expr:        b.burning(ratio, burn{14.4, "1h", "5m"}) + " or " + b.burning(ratio, burn{6, "6h", "30m"}),
			summary:     theTarget + " is missing SLO {{ $labels.slo }}",
			description: b.describeBurn("1h or 6h") + " Of several replicas, the worst is not counted." + b.likelyCause(),
		}),
	)
}

func (b builder) slowBurnRules() []rule {
	const ratio = "llmload:slo_missed:ratio"
	return append(b.sloWindow("3d"),
		b.record(ratio, `sum without (replica) (llmload:slo_missed:increase) / (sum without (replica) (llmload:slo_judged:increase) > 0)`),
		b.alert(alert{
			name: "LLMLoadSLOSlowBurn", severity: warning, wait: "30m",
			expr:        b.burning(ratio, burn{1, "3d", "6h"}),
			summary:     theTarget + " is using up the error budget of SLO {{ $labels.slo }}",
			description: b.describeBurn("3d"),
		}),
	)
}

// sloWindow counts each replica's judged requests, and the misses that are the server's. A failure
// always is. A slow request may be llmload's doing, so as many are excused as were sent while it
// was late, and all of them while it still is.
func (b builder) sloWindow(window string) []rule {
	in := func(name string) string { return fmt.Sprintf("sum without (window) (%s{window=%q})", name, window) }
	const sameReplica = " on (target, profile, replica) group_left () "
	return []rule{
		b.record("llmload:slo_judged:increase", count("llmload_slo_requests_total", window, perSLOReplica), "window", window),
		// Two series a replica, where errors_total has one for each class.
		b.record("llmload:slo_failures:increase", `
			sum by (target, profile, replica) (
			  increase(llmload_requests_total{outcome="error"}[`+window+`]) or -increase(`+refusals+`[`+window+`])
			)`, "window", window),
		b.record("llmload:slo_missed:increase", `
			clamp_min(
			  `+count(`llmload_slo_requests_total{result="missed"}`, window, perSLOReplica)+`
			  - `+in("llmload:slo_judged:increase")+` * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[`+window+`]))
			  -`+sameReplica+in("llmload:slo_failures:increase")+`,
			  0
			)
			+`+sameReplica+in("llmload:slo_failures:increase"), "window", window),
	}
}

// burning holds while both windows miss more than factor times the budget. With a loose objective
// that could be over 100%, so the limit is at most halfway from the budget to total failure.
func (b builder) burning(ratio string, rate burn) string {
	const budget = "llmload:slo_budget:ratio"
	limit := fmt.Sprintf("on (%[1]s) (%[2]v * %[3]s < (1 + %[3]s) / 2 or (1 + %[3]s) / 2)", perSLO, rate.factor, budget)
	return fmt.Sprintf(`(
		  %[1]s{window=%[2]q} > %[4]s
		  and %[1]s{window=%[3]q} > %[4]s
		  and sum by (%[5]s) (llmload:slo_missed:increase{window=%[2]q}) >= %[6]d
		)`, ratio, rate.long, rate.short, limit, perSLO, b.MinMissed)
}

func (b builder) describeBurn(window string) string {
	return theShare + " of the requests to " + theProfile + " missed SLO {{ $labels.slo }} in the last " + window +
		"{{ with " + b.scope.lookup("llmload:slo_budget:ratio{LABELS}", "target", "profile", "slo") +
		" }}, where the objective allows {{ . | first | value | humanizePercentage }}{{ end }}."
}
