package alerts

// costGroup learns what each piece of work costs at each load. Groups run in no fixed order, which does no harm
// here: workGroup reads the costs of 20 minutes ago, and learning runs ten minutes behind.
var costGroup = group{
	name:     "llmload-cost",
	interval: "1m",
	rules: []rule{
		learntSums,
		learntMeans,
		costX,
		costY,
		costSlope,
		costDoubt,
		oldCost,
		workDrift,
	},
}

// learntSums adds each step's samples to the sums, which all replicas share. It runs ten minutes behind, so that
// a slowdown is seen before it could be learnt. Keeping 0.9952 at each step leaves half after two days.
var learntSums = rule{
	record: "llmload:work:learnt",
	expr: `
		sum by (target, model, profile, hash, measure, batch_up_to, moment) (
		  label_replace(0.9952 * last_over_time(llmload:work:learnt[1d] offset 20m), "replica", "#past", "", "")
		  or increase(llmload_work_total{batch_up_to!="queued"}[20m] offset 10m)
		    unless on (target, model, profile, hash, measure, replica)
		      last_over_time(llmload:work_slowdown:lasting[30m])
		    unless on (target) max_over_time(llmload:late:bool[30m]) == 1
		)
		and on (target, model, profile, hash) llmload:known_profile:info`,
}

// learntMeans are for each cell, and for all cells together.
var learntMeans = rule{
	record: "llmload:work:mean",
	expr: `
		sum by (target, model, profile, hash, measure, batch_up_to, moment) (llmload:work:learnt)
		/ on (target, model, profile, hash, measure, batch_up_to) group_left ()
		  (sum by (target, model, profile, hash, measure, batch_up_to) (llmload:work:learnt{moment="n"}) >= 10)
		or label_replace(
		  sum by (target, model, profile, hash, measure, moment) (llmload:work:learnt)
		  / on (target, model, profile, hash, measure) group_left ()
		    (sum by (target, model, profile, hash, measure) (llmload:work:learnt{moment="n"}) >= 10),
		  "batch_up_to", "overall", "", ""
		)`,
}

// The costs are a least-squares line of time (y) against load (x), through the two means.
var costX = rule{
	record: "llmload:work:cost",
	labels: map[string]string{"term": "x"},
	expr:   `sum without (moment) (llmload:work:mean{moment="x"})`,
}

var costY = rule{
	record: "llmload:work:cost",
	labels: map[string]string{"term": "y"},
	expr:   `sum without (moment) (llmload:work:mean{moment="y"})`,
}

// costSlope adds a prior to the variance: a spread of load below 5% of its mean shows no slope, and the line
// through all cells needs 30%.
var costSlope = rule{
	record: "llmload:work:cost",
	labels: map[string]string{"term": "slope"},
	expr: `
		clamp_min(
		  sum without (moment) (llmload:work:mean{moment="xy"})
		  - sum without (moment) (llmload:work:mean{moment="x"}) * sum without (moment) (llmload:work:mean{moment="y"}),
		  0
		)
		/ (
		  clamp_min(
		    sum without (moment) (llmload:work:mean{moment="xx"})
		    - sum without (moment) (llmload:work:mean{moment="x"}) ^ 2,
		    0
		  )
		  + (
		    sum without (moment) (llmload:work:mean{moment="x", batch_up_to="overall"}) * 0.3
		    or sum without (moment) (llmload:work:mean{moment="x"}) * 0.05
		  ) ^ 2
		)`,
}

// costDoubt is for a load that has hardly varied. By the prior's share of costSlope's divisor, it allows time to
// grow in proportion to load, which no engine exceeds.
var costDoubt = rule{
	record: "llmload:work:cost",
	labels: map[string]string{"term": "doubt"},
	expr: `
		(
		  sum without (moment) (llmload:work:mean{moment="x", batch_up_to="overall"}) * 0.3
		  or sum without (moment) (llmload:work:mean{moment="x"}) * 0.05
		) ^ 2
		* sum without (moment) (llmload:work:mean{moment="y"}) / sum without (moment) (llmload:work:mean{moment="x"})
		/ (
		  clamp_min(
		    sum without (moment) (llmload:work:mean{moment="xx"})
		    - sum without (moment) (llmload:work:mean{moment="x"}) ^ 2,
		    0
		  )
		  + (
		    sum without (moment) (llmload:work:mean{moment="x", batch_up_to="overall"}) * 0.3
		    or sum without (moment) (llmload:work:mean{moment="x"}) * 0.05
		  ) ^ 2
		)`,
}

// oldCost is the oldest that there is, from one to seven days back.
var oldCost = rule{
	record: "llmload:work:old_cost",
	expr: `
		llmload:work:cost offset 7d
		or llmload:work:cost offset 5d
		or llmload:work:cost offset 4d
		or llmload:work:cost offset 3d
		or llmload:work:cost offset 2d
		or llmload:work:cost offset 1d`,
}

// workDrift compares the last minutes of the calm replicas with the old costs, by the line of expectedSeconds.
var workDrift = rule{
	record: "llmload:work_drift:ratio",
	expr: `
		sum by (target, model, profile, hash, measure) (
		  sum without (moment) (llmload:work:recent{moment="y"})
		  and on (target, model, profile, hash, measure, batch_up_to) llmload:work:old_cost
		  and on (target, model, profile, hash, measure, replica) llmload:work:calm_ratio
		)
		/ (
		  sum by (target, model, profile, hash, measure) (
		    (
		      sum without (moment) (llmload:work:recent{moment="n"})
		        * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		        sum without (term) (llmload:work:old_cost{term="y"})
		      + (
		        sum without (moment) (llmload:work:recent{moment="x"})
		        - sum without (moment) (llmload:work:recent{moment="n"})
		          * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		          sum without (term) (llmload:work:old_cost{term="x"})
		      )
		        * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		        sum without (term) (llmload:work:old_cost{term="slope"})
		      + clamp_min(
		        sum without (moment) (llmload:work:recent{moment="x"})
		        - sum without (moment) (llmload:work:recent{moment="n"})
		          * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		          sum without (term) (llmload:work:old_cost{term="x"}),
		        0
		      )
		        * on (target, model, profile, hash, measure, batch_up_to) group_left ()
		        sum without (term) (llmload:work:old_cost{term="doubt"})
		    )
		    and on (target, model, profile, hash, measure, replica) llmload:work:calm_ratio
		  ) > 0
		) - 1`,
}
