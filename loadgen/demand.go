package loadgen

import (
	"cmp"
	"math"
	"time"

	"github.com/llmload/llmload/loadgen/config"
	"github.com/llmload/llmload/loadgen/internal/admit"
)

// How many mean requests a load may run ahead of a budget of twice its rate. With Poisson gaps and lengths that
// vary as much, one send in 40,000 goes past the second.
const steadyBurst, randomBurst = 6, 20

// demandOf says what a sender will ask of its target's budget.
func demandOf(of *recipe, s *schedule, flows []*openFlow) admit.Demand {
	var demand admit.Demand
	for _, f := range flows {
		for unit, cost := range of.meanCost(f.model) {
			demand.Mean[unit] += f.weight * cost
		}
	}
	if s.pacer == nil {
		demand.Rate = math.Inf(1)
		return demand
	}
	load := of.profile.Load
	burst := randomBurst / min(1, cmp.Or(load.Burstiness, 1))
	if load.Kind() == config.LoadConstant {
		burst = steadyBurst
	}
	demand.Rate, _ = s.pacer.Rates()
	if len(load.Stages) > 0 || s.trace != nil {
		demand.Cycle = s.pacer.Cycle()
	}
	for unit, mean := range demand.Mean {
		demand.Burst[unit] = burst * mean
		dearest := mean
		for _, f := range flows {
			// The dear models may come in a row.
			cost := of.meanCost(f.model)[unit]
			demand.Burst[unit] += max(0, cost-mean)
			dearest = max(dearest, cost)
		}
		demand.Burst[unit] += maxConfirmations * (dearest - mean)
	}
	return demand
}

// fitBudget tells the budget what the running senders plan.
func (r *roster) fitBudget(to *target) {
	var demands []admit.Demand
	for _, s := range r.senders {
		if s.recipe != nil {
			demands = append(demands, s.demand)
		}
	}
	var periods [len(admit.Cost{})]time.Duration
	periods[admit.Tokens], periods[admit.Money] = time.Hour, config.Month
	if to.Budget.CostPerDay > 0 {
		periods[admit.Money] = config.Day
	}
	r.budget.Expect(demands, periods)
}
