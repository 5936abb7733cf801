package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/stats"
)

const (
	// maxHalvings is how far below its first rate a search goes before it says that none will do.
	maxHalvings     = 5
	maxTrialMinutes = 10
	// A sweep multiplies the concurrency by sweepGrowth, until that gains less than sweepGain.
	sweepGrowth = 4
	sweepGain   = 1.15
)

// rounded keeps so many significant digits, for rates that people can read and type again.
func rounded(value float64, digits int) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return value
}

// findCapacity doubles the rate until an SLO is missed, and then bisects. Each trial informs every SLO.
func (r *running) findCapacity(ctx context.Context, search plan.Search) {
	own, _ := ownLoad(r.pairs[0].profile)
	search.StartRate = min(cmp.Or(search.StartRate, own.Rate, 1), search.MaxRate)
	if search.Offline > 0 {
		offline := r.stageAt(plan.Stage{AllAtOnce: true, Requests: search.Offline})
		result, ran := r.runStage(ctx, offline)
		if !ran || len(result.Problems) > 0 {
			return
		}
	}
	for rate := search.StartRate; rate > 0; rate = nextRate(search, r.run.Stages()) {
		if len(r.run.Stages()) == plan.MaxStages {
			r.run.Fail(fmt.Sprintf("the search did not end in %d stages; use fewer SLOs or a coarser precision",
				plan.MaxStages))
			return
		}
		if result, ran := r.runStage(ctx, r.trialAt(rate)); !ran || len(result.Problems) > 0 {
			return
		}
	}
}

// trialAt keeps to the length that the plan gives. With none, a trial lasts a minute's worth of requests,
// and goes on if it has a miss that more could make up for: one stray error in a few dozen should not cap the search.
func (b *Bench) trialAt(rate float64) stage {
	if b.plan.Requests > 0 || b.plan.Duration > 0 {
		trial := b.stageAt(plan.Stage{Rate: rate})
		trial.enough = math.MaxInt
		return trial
	}
	enough := int(math.Ceil(rate * defaultDuration.Seconds()))
	most := enough
	for _, slo := range b.config.SLOs {
		most = max(most, min(stats.SamplesNeeded(slo.Objective, 0), enough*maxTrialMinutes))
	}
	trial := b.stageAt(plan.Stage{Rate: rate, Requests: most})
	trial.enough = enough
	return trial
}

// nextRate returns 0 when every SLO's capacity is known.
func nextRate(search plan.Search, stages []report.Stage) float64 {
	for _, slo := range report.SLONames(stages) {
		var next float64
		switch known := report.CapacityFor(slo, stages); {
		case known.MissedAt == 0:
			next = min(2*known.Rate, search.MaxRate)
		case known.Rate == 0 && known.MissedAt > search.StartRate/(1<<maxHalvings):
			next = known.MissedAt / 2
		case known.Rate > 0 && known.MissedAt > known.Rate*(1+search.Precision):
			next = math.Sqrt(known.Rate * known.MissedAt)
		}
		next = min(rounded(next, 4), search.MaxRate)
		if next > 0 && !slices.ContainsFunc(stages, func(s report.Stage) bool { return s.Load.Rate == next }) {
			return next
		}
	}
	return 0
}

func (r *running) sweep(ctx context.Context, sweep plan.Sweep) {
	lowest, highest := r.saturate(ctx, sweep)
	if highest == 0 {
		return
	}
	if highest < lowest*sweepGain {
		r.run.Note("the server did no more with several requests at once than with one, " +
			"so the sweep's rates rise from near zero")
		lowest = highest / float64(sweep.Steps+1)
	}
	for _, rate := range sweepRates(sweep, lowest, highest) {
		if result, ran := r.runStage(ctx, r.stageAt(plan.Stage{Rate: rate})); !ran || len(result.Problems) > 0 {
			return
		}
	}
}

// saturate returns the requests a second one at a time and at saturation, or zeros if the sweep cannot go on.
// It climbs in steps, as a flood of the most that llmload can send could take a server down.
func (r *running) saturate(ctx context.Context, sweep plan.Sweep) (lowest, highest float64) {
	limit := sweep.MaxConcurrency
	if requests := r.bound().Requests; requests > 0 {
		limit = min(limit, requests)
	}
	for concurrency := 1; ; concurrency = min(concurrency*sweepGrowth, limit) {
		result, ran := r.runStage(ctx, r.stageAt(plan.Stage{Concurrency: concurrency}))
		if !ran || len(result.Problems) > 0 {
			return 0, 0
		}
		throughput, before := result.Successes.Throughput.Requests, highest
		lowest, highest = cmp.Or(lowest, throughput), max(highest, throughput)
		if throughput <= before*sweepGain || result.Failures.Count > result.Successes.Count {
			return lowest, highest
		}
		if concurrency == limit {
			r.run.Note(fmt.Sprintf("throughput was still growing at a concurrency of %d, "+
				"so the server may not be saturated; raise max_concurrency or the requests", limit))
			return lowest, highest
		}
	}
}

func sweepRates(sweep plan.Sweep, lowest, highest float64) []float64 {
	var rates []float64
	for step := range sweep.Steps {
		share := 1.0
		if sweep.Steps > 1 {
			share = float64(step) / float64(sweep.Steps-1)
		}
		rate := lowest + share*(highest-lowest)
		if sweep.Spacing == plan.Geometric {
			rate = lowest * math.Pow(highest/lowest, share)
		}
		rates = append(rates, rounded(rate, 3))
	}
	return slices.Compact(rates)
}
