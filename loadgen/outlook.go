package loadgen

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen/config"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/pace"
)

// Outlook is what all profiles together plan for one model, before any budget, and on each replica.
type Outlook struct {
	// Model is empty for one that the server is to list.
	Target, Model string
	// MonthlyCost counts each output at its cap. It leaves out loads with no rate.
	MonthlyCost float64
	Priced      bool
	// First and Second are the longest that two requests take to be sent, from any moment, if the first fails.
	// Neighbour is the same for one request to another model, or zero if there is none. Where gaps are random, they
	// hold 19 times in 20.
	First, Second, Neighbour time.Duration
}

// Outlooks has an entry for each model that a target names. One that names none has an entry for whichever is
// listed, and for each that has a price of its own.
func (p *Plan) Outlooks(targetName string) []Outlook {
	to := p.targets[targetName]
	if len(to.recipes) == 0 {
		return nil
	}
	models := to.NamedModels()
	if models[0] == "" {
		models = append(models, slices.Sorted(maps.Keys(to.Prices.Models))...)
	}
	shares := sharesOf(to.Target)
	var outlooks []Outlook
	for _, model := range models {
		o := Outlook{Target: to.Name, Model: model, First: pace.Never, Second: pace.Never, Neighbour: pace.Never}
		_, o.Priced = to.Prices.Of(model)
		for _, recipe := range to.recipes {
			o.add(recipe, cmp.Or(shares[model], 1), len(shares))
		}
		if to.Models.All() {
			o.Neighbour = o.First
		} else if len(shares) == 1 {
			o.Neighbour = 0
		}
		outlooks = append(outlooks, o)
	}
	return outlooks
}

// sharesOf returns each named model's share of a target's requests.
func sharesOf(t config.Target) map[string]float64 {
	shares, total := make(map[string]float64), 0.0
	for _, model := range t.NamedModels() {
		shares[model] = cmp.Or(t.Models[model], 1)
		total += shares[model]
	}
	for model := range shares {
		shares[model] /= total
	}
	return shares
}

func (o *Outlook) add(of *recipe, share float64, models int) {
	load := of.profile.Load
	pacer := newSchedule(load, of.profile.trace, wholeShard, 0, 0).pacer
	if pacer == nil {
		o.First, o.Second, o.Neighbour = 0, 0, time.Second
		return
	}
	rate, _ := pacer.Rates()
	o.MonthlyCost += share * rate * config.Month.Seconds() * of.meanCost(o.Model)[admit.Money]

	// sendsFor is how many sends may pass until one is in a share. Models of unlike weights take uneven turns.
	const rounding = 1e-9
	sendsFor := func(part float64) float64 {
		if math.Abs(share*float64(models)-1) < rounding {
			return math.Ceil(1/part - rounding)
		}
		return math.Ceil(1/part-rounding) + 1
	}
	first, second := of.profile.timeFor(sendsFor(share), rate), of.profile.timeFor(2*sendsFor(share), rate)
	if load.Every > 0 {
		second = first + confirmationGap(load.Every)
	}
	o.First, o.Second = min(o.First, first), min(o.Second, second)
	if models > 1 {
		o.Neighbour = min(o.Neighbour, of.profile.timeFor(sendsFor(1-share), rate))
	}
}

// timeFor is the longest that a load of this mean rate takes for so many sends.
func (p *profile) timeFor(sends, rate float64) time.Duration {
	var lull time.Duration
	for _, stage := range p.Load.Stages {
		if stage.Rate > 0 {
			rate = min(rate, stage.Rate)
		} else {
			lull += stage.Duration
		}
	}
	for i := 1; i < len(p.trace.times); i++ {
		lull = max(lull, time.Duration(float64(p.trace.times[i]-p.trace.times[i-1])/cmp.Or(p.Load.Speed, 1)))
	}
	gaps := sends
	if p.Load.Kind() != config.LoadConstant {
		// The 95th percentile of a gamma distribution, by the approximation of Wilson and Hilferty.
		const deviations = 1.645
		shape := max(0.5, sends*cmp.Or(p.Load.Burstiness, 1))
		gaps *= math.Pow(1-1/(9*shape)+deviations/(3*math.Sqrt(shape)), 3)
	}
	return time.Duration(min(lull.Seconds()+gaps/rate, pace.Never.Seconds()) * float64(time.Second))
}
