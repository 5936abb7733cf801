package loadgen

import (
	"time"

	"github.com/llmload/llmload/loadgen/internal/admit"
)

// Forecast is what one profile plans to send to one target in a day, before any budget, from all
// shards together. For a discovered target it is what each replica gets.
type Forecast struct {
	Target, Profile string
	// Concurrency is set for a load whose volume depends on the server's speed. The rest is then zero.
	Concurrency int
	// Tokens counts each output at its cap, and so does Cost.
	Requests, Tokens, Cost float64
}

// Forecasts has an entry for each target and each profile that sends to it, in the config's order.
func (p *Plan) Forecasts() []Forecast {
	forecasts := make([]Forecast, len(p.recipes))
	for i, recipe := range p.recipes {
		load := recipe.profile.Load
		forecast := Forecast{Target: recipe.target.Name, Profile: recipe.profile.Name, Concurrency: load.Concurrency}
		if pacer := newSchedule(load, recipe.profile.trace, wholeShard, 0, 0).pacer; pacer != nil {
			rate, _ := pacer.Rates()
			forecast.Requests = rate * (24 * time.Hour).Seconds()
			for model, share := range sharesOf(recipe.target.Target) {
				each := recipe.meanCost(model)
				forecast.Tokens += forecast.Requests * share * each[admit.Tokens]
				forecast.Cost += forecast.Requests * share * each[admit.Money]
			}
		}
		forecasts[i] = forecast
	}
	return forecasts
}
