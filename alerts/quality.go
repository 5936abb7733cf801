package alerts

// qualityGroup watches for replies that are quick and well formed, and wrong.
var qualityGroup = group{
	name:     "llmload-quality",
	interval: "2m",
	rules: []rule{
		checksByReplica,
		checksByTarget,
		usualChecks(variant{Window: "30m", Offset: "1h"}),
		usualChecks(variant{Window: "6h", Offset: "7h"}),
		checksRisen,
		checksRegressed,
	},
}

// checksByReplica starts once a profile has run unchanged for the whole window. The two checks that it leaves out
// have learnt what is usual already, and have their own alerts.
var checksByReplica = rule{
	record: "llmload:checks:increase30m",
	expr: `
		sum by (target, model, profile, replica, check, result) (
		  increase(llmload_checks_total{result!="inconclusive", check!~"fingerprint|prefix_cache"}[30m])
		)
		* on (target, model, profile) group_left (hash) (
		  llmload:steady_profile:info and on (target, model, profile, hash) llmload_profile_info offset 30m
		)`,
}

var checksByTarget = rule{
	record: "llmload:checks:increase30m_by_target",
	expr:   `sum without (replica) (llmload:checks:increase30m)`,
}

// usualChecks counts the answers of the three days before a window. It stands still for as long as those days hold
// a rise, so that a fault never becomes the past.
func usualChecks(v variant) rule {
	return rule{
		record: "llmload:checks:usual",
		labels: map[string]string{"window": v.Window},
		with:   v,
		expr: `
			(
			  max by (target, model, profile, hash, check, result) (
			    last_over_time(llmload:checks:usual{window="{{.Window}}"}[1d] offset 20m)
			  )
			    and on (target, model, profile, hash, check) last_over_time(llmload:checks:risen[3d7h] offset 20m)
			  or sum by (target, model, profile, hash, check, result) (
			    sum_over_time(llmload:checks:increase30m_by_target[3d] offset {{.Offset}})
			  ) / 15
			)
			and on (target, model, profile, hash) llmload:known_profile:info`,
	}
}

// risen is the test of a comparison. A share has risen if it is half as much again, and five standard deviations
// away, which chance gives less than once in a million. The arcsine of a share's root has the same spread at any
// share, so one limit serves for 0.2% and for 20%.
const risen = `
		{{define "risen"}}
		    {{.Failed}}
		    / {{.Judged}}
		    > 1.5 * (
		      {{.BaseFailed}}
		      / {{.BaseJudged}}
		    )
		    and 2 * (
		      asin(sqrt(clamp(
		        {{.Failed}}
		        / {{.Judged}},
		      0, 1)))
		      - asin(sqrt(clamp(
		        {{.BaseFailed}}
		        / {{.BaseJudged}},
		      0, 1)))
		    ) > 5 * sqrt(
		      1 / {{.Judged}}
		      + 1 / {{.BaseJudged}}
		    )
		{{- end}}`

// checksRisen sets a target against its usual share. The long window is for low rates.
var checksRisen = rule{
	record: "llmload:checks:risen",
	with:   variant{Comparisons: comparisons},
	expr: risen + `
		({{template "risen" .Comparisons.Target30m}}
		)
		or ({{template "risen" .Comparisons.Target6h}}
		)`,
}

// checksRegressed names the replicas that are worse than the others, or else the target.
var checksRegressed = rule{
	alert:    "LLMLoadChecksRegressed",
	severity: warning,
	wait:     "4m",
	with:     variant{Comparisons: comparisons},
	expr: risen + `
		max without (hash) (
		  ({{template "risen" .Comparisons.Replica30m}}
		  )
		  or ({{template "risen" .Comparisons.Replica6h}}
		  )
		  or on (target, model, profile, hash, check) llmload:checks:risen
		)
		unless on (target) llmload_target_paused == 1`,
	summary: `<<template "server">> gives more wrong answers`,
	description: `
		{{ $value | humanizePercentage }} of the answers of {{ $labels.model }} on <<template "server">>
		(profile {{ $labels.profile }}) fail check {{ $labels.check }}, which is more than
		{{ if $labels.replica }}on the other replicas{{ else }}before{{ end }}.
		<<- template "changes" .>>
		<<- template "link" .>>`,
}

type checkComparisons struct {
	Replica30m comparison
	Replica6h  comparison
	Target30m  comparison
	Target6h   comparison
}

// comparison has the counts of answers under test, and of those that they are set against.
type comparison struct {
	Failed     operand
	Judged     operand
	BaseFailed operand
	BaseJudged operand
}

// operand is a whole query that stands as one term of another.
type operand string

func (o operand) String() string { return "(" + oneLine(string(o)) + ")" }

// Sums over time are divided by 15, since each answer is in 15 of the recorded windows.
var comparisons = checkComparisons{
	Replica30m: comparison{
		Failed: `
			sum by (target, model, profile, hash, check, replica)
			  (llmload:checks:increase30m{result="fail", replica!=""})`,
		Judged: `sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result!=""})`,
		BaseFailed: `
			sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result="fail"})
			- on (target, model, profile, hash, check) group_right ()
			sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result="fail"})`,
		BaseJudged: `
			sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result!=""})
			- on (target, model, profile, hash, check) group_right ()
			sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result!=""})`,
	},
	Replica6h: comparison{
		Failed: `
			sum by (target, model, profile, hash, check, replica)
			  (sum_over_time(llmload:checks:increase30m{result="fail", replica!=""}[6h])) / 15`,
		Judged: `
			sum by (target, model, profile, hash, check, replica)
			  (sum_over_time(llmload:checks:increase30m{result!=""}[6h])) / 15`,
		BaseFailed: `
			sum by (target, model, profile, hash, check)
			  (sum_over_time(llmload:checks:increase30m_by_target{result="fail"}[6h])) / 15
			- on (target, model, profile, hash, check) group_right ()
			sum by (target, model, profile, hash, check, replica)
			  (sum_over_time(llmload:checks:increase30m{result="fail"}[6h])) / 15`,
		BaseJudged: `
			sum by (target, model, profile, hash, check)
			  (sum_over_time(llmload:checks:increase30m_by_target{result!=""}[6h])) / 15
			- on (target, model, profile, hash, check) group_right ()
			sum by (target, model, profile, hash, check, replica)
			  (sum_over_time(llmload:checks:increase30m{result!=""}[6h])) / 15`,
	},
	Target30m: comparison{
		Failed: `
			sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result="fail"})`,
		Judged: `
			sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result!=""})`,
		BaseFailed: `sum by (target, model, profile, hash, check) (llmload:checks:usual{window="30m", result="fail"})`,
		BaseJudged: `sum by (target, model, profile, hash, check) (llmload:checks:usual{window="30m", result!=""})`,
	},
	Target6h: comparison{
		Failed: `
			sum by (target, model, profile, hash, check)
			  (sum_over_time(llmload:checks:increase30m_by_target{result="fail"}[6h])) / 15`,
		Judged: `
			sum by (target, model, profile, hash, check)
			  (sum_over_time(llmload:checks:increase30m_by_target{result!=""}[6h])) / 15`,
		BaseFailed: `sum by (target, model, profile, hash, check) (llmload:checks:usual{window="6h", result="fail"})`,
		BaseJudged: `sum by (target, model, profile, hash, check) (llmload:checks:usual{window="6h", result!=""})`,
	},
}
