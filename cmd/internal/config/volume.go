package config

import (
	"fmt"
	"strings"

	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// Volume is what all profiles together plan to send to a target in a day.
type Volume struct {
	Target                 string
	Requests, Tokens, Cost float64

	streams    int
	perReplica bool
	perModel   bool
	budget     loadconfig.Budget
}

// Volumes has an entry for each target of the plan that was prepared from c.
func (c *Config) Volumes(plan *loadgen.Plan) []Volume {
	volumes, places := make([]Volume, len(c.Targets)), make(map[string]*Volume)
	for i, target := range c.Targets {
		volumes[i] = Volume{
			Target:     target.Name,
			perReplica: target.Discovery != nil || target.Ranks != "",
			perModel:   target.Models.All(),
			budget:     target.Budget,
		}
		places[target.Name] = &volumes[i]
	}
	for _, forecast := range plan.Forecasts() {
		v := places[forecast.Target]
		v.Requests, v.Tokens, v.Cost = v.Requests+forecast.Requests, v.Tokens+forecast.Tokens, v.Cost+forecast.Cost
		v.streams += forecast.Concurrency
	}
	return volumes
}

const hoursADay = 24

// OverBudget reports whether the budget can't pay for all that is planned.
func (v Volume) OverBudget() bool {
	tokens, cost := v.budget.TokensPerHour*hoursADay, v.budget.DailyCost()
	return tokens > 0 && v.Tokens > tokens || cost > 0 && v.Cost > cost
}

// Remarks says what the figures leave out.
func (v Volume) Remarks() string {
	var remarks []string
	if v.perReplica {
		remarks = append(remarks, "for each replica")
	}
	if v.perModel {
		remarks = append(remarks, "for each model that is listed")
	}
	if v.streams > 0 {
		remarks = append(remarks, fmt.Sprintf("plus a concurrency of %d, as fast as the server answers", v.streams))
	}
	capped := func(limit, planned float64, unit string) {
		if limit > 0 {
			remark := "the budget allows " + unit + " a day in all"
			if planned > limit {
				remark += ", so sends will be skipped"
			}
			remarks = append(remarks, fmt.Sprintf(remark, limit))
		}
	}
	capped(v.budget.TokensPerHour*hoursADay, v.Tokens, "%.0f tokens")
	capped(v.budget.DailyCost(), v.Cost, "a cost of %.2f")
	return strings.Join(remarks, "; ")
}
