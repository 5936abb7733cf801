package gate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/llmload/llmload/cmd/internal/stats"
	"github.com/llmload/llmload/datasets"
)

// This file lists what a candidate must be shown to be no worse in.

const (
	// failuresMatterMore divides the margin.
	failuresMatterMore = 5
	// widestTailMargin holds however wide the margin is: one request in ten is no rare one.
	widestTailMargin = 0.1
	// tailFactor is how many times as long as usual a time must be to lie in the tail.
	tailFactor = 2
	// ownJitter is a delay that llmload's own scheduling can add unnoticed.
	ownJitter = 25 * time.Millisecond
)

// tail is the times that lie far above a percentile of the baseline's.
type tail struct {
	percentile int
	// ofMargin multiplies the margin. Noise alone often doubles a median, so that tail needs more room.
	ofMargin float64
}

// allTails are several, since a low percentile is blind to a rare delay that grows longer, and a high one to a delay
// that grows commoner.
var allTails = [...]tail{
	{percentile: 50, ofMargin: 2},
	{percentile: 90, ofMargin: 0.5},
	{percentile: 99, ofMargin: 0.5},
}

// timing is a time that each reply has.
type timing struct {
	name     string
	read     func(*pair) reading
	perToken bool
}

var (
	ttft         = timing{name: "TTFT", read: timesOf((*reply).firstOutput)}
	tpot         = timing{name: "TPOT", read: readTPOT, perToken: true}
	timePerToken = timing{name: "time for a token", read: timesOf((*reply).timePerToken), perToken: true}
	duration     = timing{name: "duration", read: timesOf(func(r *reply) time.Duration { return r.Duration })}
	pause        = timing{name: "pause", read: timesOf((*reply).longestPause)}
	reasoning    = timing{name: "reasoning", read: timesOf((*reply).reasoning)}
)

func timesOf(time func(*reply) time.Duration) func(*pair) reading {
	return func(p *pair) reading { return reading{time(&p.baseline).Seconds(), time(&p.candidate).Seconds()} }
}

// readTPOT falls back on whole durations if either stream hides its pace, as a buffered one does.
func readTPOT(p *pair) reading {
	if p.baseline.TPOT == 0 || p.candidate.TPOT == 0 {
		return timePerToken.read(p)
	}
	return reading{p.baseline.TPOT.Seconds(), p.candidate.TPOT.Seconds()}
}

func faults(baseline, candidate bool) (r reading) {
	if baseline {
		r.baseline = 1
	}
	if candidate {
		r.candidate = 1
	}
	return r
}

func faultsOf(faulty func(*reply) bool) func(*pair) reading {
	return func(p *pair) reading { return faults(faulty(&p.baseline), faulty(&p.candidate)) }
}

func newFailures(margin float64) *measure {
	return newShare("failures", margin, (*pair).whyNoOutcomes, faultsOf((*reply).failed))
}

func (w workload) measures(margin float64) []*measure {
	measures := []*measure{newFailures(margin)}
	for place, check := range w.checks {
		measures = append(measures, checkMeasures(place, check, margin)...)
	}
	if w.streamed {
		unanswered := faultsOf(func(r *reply) bool { return r.FirstAnswer == 0 })
		measures = append(measures, newShare("no answer", margin, (*pair).whyNoReplies, unanswered))
		measures = append(measures, reasoning.tails(margin)...)
	}
	if w.timed {
		measures = append(measures, newShare("under half as long", margin, (*pair).whyNoReplies, readShortness))
	}
	for _, m := range w.speedMeasures(margin) {
		m.secondary = !w.timed
		measures = append(measures, m)
	}
	for _, m := range measures {
		m.workload, m.name = w.name, w.name+": "+m.name
	}
	return measures
}

func (w workload) speedMeasures(margin float64) []*measure {
	switch {
	case w.streamed && w.timed:
		return slices.Concat(ttft.meanAndTails(margin), tpot.meanAndTails(margin), pause.tails(margin))
	case w.streamed:
		return slices.Concat(ttft.tails(margin), pause.tails(margin))
	case w.timed:
		return timePerToken.meanAndTails(margin)
	}
	return duration.tails(margin)
}

// checkMeasures are two, so that a candidate gains nothing by turning right answers into none, or none into wrong ones.
func checkMeasures(place int, check datasets.CheckConfig, margin float64) []*measure {
	whyBlind := func(p *pair) string { return p.whyNoVerdicts(place) }
	if check.Method == "degenerate" {
		// It awaits no answer: whatever came before the cap has been searched for its signs.
		whyBlind = (*pair).whyNoReplies
	}
	name := cmp.Or(check.Name, check.Method)
	fails := faultsOf(func(r *reply) bool { return r.verdict(place) == datasets.Fail })
	doesNotPass := faultsOf(func(r *reply) bool { return r.verdict(place) != datasets.Pass })
	return []*measure{
		newShare("fails "+name, margin, whyBlind, fails),
		newShare("does not pass "+name, margin, whyBlind, doesNotPass),
	}
}

func readShortness(p *pair) reading {
	baseline, candidate := p.baseline.tokens(), p.candidate.tokens()
	return faults(2*baseline < candidate, 2*candidate < baseline)
}

func (t timing) meanAndTails(margin float64) []*measure {
	return append([]*measure{newRatio(t.name, margin, t.read)}, t.tails(margin)...)
}

func (t timing) tails(margin float64) (measures []*measure) {
	for _, tail := range allTails {
		name := fmt.Sprintf("%s over %d×p%d", t.name, tailFactor, tail.percentile)
		allowed := min(margin*tail.ofMargin, widestTailMargin)
		measures = append(measures, newShare(name, allowed, (*pair).whyNoTimes, t.tailReader(tail.percentile)))
	}
	return measures
}

// tailReader faults a time that is far above both the baseline's percentile and the other side's time. The percentile
// is of earlier pairs only, so two servers that are alike are faulted equally often.
func (t timing) tailReader(percentile int) func(*pair) reading {
	var earlier stats.Recent
	return func(p *pair) reading {
		times, usual := t.read(p), earlier.Quantile(float64(percentile)/100)
		earlier.Add(times.baseline)
		jitter := ownJitter.Seconds()
		if t.perToken {
			jitter /= float64(min(p.baseline.tokens(), p.candidate.tokens()))
		}
		inTail := func(own, other float64) bool {
			bar := max(usual, other)
			return own > tailFactor*bar && own > bar+jitter
		}
		return faults(inTail(times.baseline, times.candidate), inTail(times.candidate, times.baseline))
	}
}
