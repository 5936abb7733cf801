package report

import (
	"maps"
	"time"
)

// flowKey names the requests that are tallied together. Replicas are not told apart.
type flowKey struct{ target, profile, model string }

type tallies map[flowKey]*tally

// entry returns the value at key, which it adds if there is none.
func entry[K comparable, V any](values map[K]*V, key K) *V {
	if values[key] == nil {
		values[key] = new(V)
	}
	return values[key]
}

// by merges the tallies to which name gives the same name.
func (all tallies) by(name func(flowKey) string) map[string]*tally {
	groups := make(map[string]*tally)
	for key, flow := range all {
		entry(groups, name(key)).merge(flow)
	}
	return groups
}

func (all tallies) total() *tally {
	return entry(all.by(func(flowKey) string { return "" }), "")
}

func (all tallies) breakdown(peak int, ownShare, hourlyPrice float64) Breakdown {
	parts := func(atLeast int, name func(flowKey) string) map[string]Figures {
		figures := make(map[string]Figures)
		for name, group := range all.by(name) {
			// A flow has no model until the server lists one, and then leaves an empty tally behind.
			if group.count() > 0 || len(group.skipped) > 0 {
				figures[name] = group.figures(ownShare)
			}
		}
		if len(figures) < atLeast {
			return nil
		}
		return figures
	}
	total := all.total().figures(ownShare)
	total.Concurrency.Max = peak
	total.price(hourlyPrice)
	return Breakdown{
		Figures:  total,
		Models:   parts(0, func(key flowKey) string { return key.model }),
		Targets:  parts(2, func(key flowKey) string { return key.target }),
		Profiles: parts(2, func(key flowKey) string { return key.profile }),
	}
}

func (t *tally) figures(ownShare float64) Figures {
	seconds, sending := ownShare*t.seconds(), t.lastSend.Sub(t.firstSend).Seconds()
	figures := Figures{
		Seconds: seconds,
		LoadSummary: LoadSummary{
			Count: t.count(), ScheduleDelay: t.scheduleDelay.Distribution(),
			SendDuration: sending, AchievedRate: divide(t.count(), sending),
			Skipped: map[string]int{}, Excluded: t.excluded, ExcludedErrors: t.excludedErrors,
		},
		Successes:   t.successFigures(seconds),
		Failures:    Failures{Unfinished: t.failures.unfinished(), ByClass: map[string]ErrorCount{}},
		Incomplete:  t.incomplete.unfinished(),
		Concurrency: Concurrency{Mean: divide(t.busy.Seconds(), seconds)},
	}
	maps.Copy(figures.LoadSummary.Skipped, t.skipped)
	maps.Copy(figures.Failures.ByClass, t.errors)
	if t.spend > 0 {
		figures.Cost = &Cost{Spend: t.spend}
	}
	return figures
}

func (t *tally) successFigures(seconds float64) Successes {
	done := &t.successes
	successes := Successes{
		Count: done.count,
		Latency: Latency{
			Request: done.duration.Distribution(), NormalizedTPOT: t.normalizedTPOT.Distribution(),
			TPOT: t.tpot.Distribution(), TTFT: done.ttft.Distribution(),
			FirstAnswer: t.firstAnswer.Distribution(), ITL: t.itl.Distribution(),
		},
		Throughput: Throughput{
			InputTokens: divide(done.prompt.Sum, seconds), OutputTokens: divide(done.output.Sum, seconds),
			TotalTokens: divide(done.prompt.Sum+done.output.Sum, seconds), Requests: divide(done.count, seconds),
		},
		PromptLen: done.prompt.Distribution(),
		OutputLen: done.output.Distribution(),
	}
	successes.PromptTokens = Tokens{
		Total:        done.prompt.Sum,
		Estimated:    t.estimatedPrompts,
		Distribution: successes.PromptLen,
	}
	successes.OutputTokens = Tokens{
		Total:        done.output.Sum,
		Estimated:    t.estimatedOutputs,
		Distribution: successes.OutputLen,
	}
	if t.cachedTokens > 0 {
		successes.PromptTokens.Cached = new(t.cachedTokens)
		successes.PromptTokens.Uncached = new(done.prompt.Sum - t.cachedTokens)
	}
	if t.judged > 0 {
		successes.Goodput = &Goodput{
			Percentage: 100 * divide(t.good, t.judged), Good: t.good, Total: t.judged,
			Requests: divide(t.good, seconds), Tokens: divide(t.goodTokens, seconds),
		}
	}
	return successes
}

func (o *outcomeTally) unfinished() Unfinished {
	return Unfinished{
		Count: o.count, Example: o.example,
		Request: o.duration.Distribution(), TTFT: o.ttft.Distribution(),
		PromptLen: o.prompt.Distribution(), OutputLen: o.output.Distribution(),
	}
}

func (f *Figures) price(hourly float64) {
	if hourly == 0 {
		return
	}
	if f.Cost == nil {
		f.Cost = new(Cost)
	}
	perMillion := func(tokensPerSecond float64) float64 {
		return divide(hourly*1e6, tokensPerSecond*time.Hour.Seconds())
	}
	f.Cost.HourlyPrice = hourly
	f.Cost.PerMillionInput = perMillion(f.Successes.Throughput.InputTokens)
	f.Cost.PerMillionOutput = perMillion(f.Successes.Throughput.OutputTokens)
	f.Cost.PerMillionTotal = perMillion(f.Successes.Throughput.TotalTokens)
}
