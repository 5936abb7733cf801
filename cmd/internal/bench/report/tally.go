package report

import (
	"cmp"
	"time"

	"github.com/llmload/llmload/cmd/internal/stats"
	"github.com/llmload/llmload/loadgen"
)

// lateSend is the schedule delay past which a send no longer keeps to the load that was asked for.
const lateSend = 100 * time.Millisecond

// tally adds up a set of requests. Its zero value is empty.
type tally struct {
	firstSend, lastSend, lastEnd time.Time
	busy                         time.Duration
	scheduleDelay                stats.Samples
	skipped                      map[string]int
	late, frozen                 int
	excluded, excludedErrors     int

	successes, failures, incomplete        outcomeTally
	normalizedTPOT, tpot, firstAnswer, itl stats.Samples
	errors                                 map[string]ErrorCount
	remarks                                map[loadgen.Remark]int
	cachedTokens                           float64
	estimatedPrompts, estimatedOutputs     int
	judged, good                           int
	goodTokens, spend                      float64
}

// outcomeTally is what requests have whatever their outcome.
type outcomeTally struct {
	count                          int
	example                        string
	duration, ttft, prompt, output stats.Samples
}

func promptTokens(r *loadgen.Result) int {
	if r.PromptTokens < 0 {
		return r.EstimatedPromptTokens
	}
	return r.PromptTokens
}

func (o *outcomeTally) add(r *loadgen.Result) {
	o.count++
	o.example = cmp.Or(o.example, r.Message)
	o.prompt.Add(float64(promptTokens(r)))
	o.output.Add(float64(r.OutputTokens))
	if !r.Untimed {
		o.duration.AddMeasured(r.Duration)
		o.ttft.AddMeasured(r.TTFT)
	}
}

func (o *outcomeTally) merge(other *outcomeTally) {
	o.count += other.count
	o.example = cmp.Or(o.example, other.example)
	o.duration.Merge(&other.duration)
	o.ttft.Merge(&other.ttft)
	o.prompt.Merge(&other.prompt)
	o.output.Merge(&other.output)
}

func (t *tally) add(r *loadgen.Result) {
	t.span(r.Start, r.Start, r.Start.Add(r.Duration))
	t.busy += r.Duration
	t.spend += r.Cost
	t.scheduleDelay.Add(r.ScheduleDelay.Seconds())
	if r.ScheduleDelay > lateSend {
		t.late++
	}
	switch r.Outcome {
	case loadgen.Success:
		t.addSuccess(r)
	case loadgen.Failure:
		t.failures.add(r)
		addErrors(&t.errors, string(r.Class), ErrorCount{1, r.Message})
	case loadgen.Incomplete:
		t.incomplete.add(r)
	}
}

func (t *tally) addSuccess(r *loadgen.Result) {
	t.successes.add(r)
	for _, remark := range r.Remarks {
		addCount(&t.remarks, remark, 1)
	}
	t.cachedTokens += float64(min(max(r.CachedTokens, 0), promptTokens(r)))
	if r.PromptTokens < 0 {
		t.estimatedPrompts++
	}
	if !r.CountedByServer && r.OutputTokens > 0 {
		t.estimatedOutputs++
	}
	if r.Untimed {
		t.frozen++
		return
	}
	t.normalizedTPOT.AddMeasured(r.NormalizedTPOT())
	t.tpot.AddMeasured(r.TPOT)
	t.firstAnswer.AddMeasured(r.FirstAnswer)
}

func addErrors(errors *map[string]ErrorCount, class string, more ErrorCount) {
	if *errors == nil {
		*errors = make(map[string]ErrorCount)
	}
	known := (*errors)[class]
	(*errors)[class] = ErrorCount{known.Count + more.Count, cmp.Or(known.Example, more.Example)}
}

func addCount[K comparable](counts *map[K]int, key K, count int) {
	if *counts == nil {
		*counts = make(map[K]int)
	}
	(*counts)[key] += count
}

func (t *tally) span(firstSend, lastSend, lastEnd time.Time) {
	if t.firstSend.IsZero() || firstSend.Before(t.firstSend) {
		t.firstSend = firstSend
	}
	if lastSend.After(t.lastSend) {
		t.lastSend = lastSend
	}
	if lastEnd.After(t.lastEnd) {
		t.lastEnd = lastEnd
	}
}

func (t *tally) merge(other *tally) {
	if other.count() > 0 {
		t.span(other.firstSend, other.lastSend, other.lastEnd)
	}
	for reason, count := range other.skipped {
		addCount(&t.skipped, reason, count)
	}
	for remark, count := range other.remarks {
		addCount(&t.remarks, remark, count)
	}
	for class, errors := range other.errors {
		addErrors(&t.errors, class, errors)
	}
	t.successes.merge(&other.successes)
	t.failures.merge(&other.failures)
	t.incomplete.merge(&other.incomplete)
	t.scheduleDelay.Merge(&other.scheduleDelay)
	t.normalizedTPOT.Merge(&other.normalizedTPOT)
	t.tpot.Merge(&other.tpot)
	t.firstAnswer.Merge(&other.firstAnswer)
	t.itl.Merge(&other.itl)
	t.busy += other.busy
	t.late += other.late
	t.frozen += other.frozen
	t.excluded += other.excluded
	t.excludedErrors += other.excludedErrors
	t.cachedTokens += other.cachedTokens
	t.estimatedPrompts += other.estimatedPrompts
	t.estimatedOutputs += other.estimatedOutputs
	t.judged += other.judged
	t.good += other.good
	t.goodTokens += other.goodTokens
	t.spend += other.spend
}

func (t *tally) count() int { return t.successes.count + t.failures.count + t.incomplete.count }

func (t *tally) seconds() float64 { return t.lastEnd.Sub(t.firstSend).Seconds() }

// divide gives 0 for a divisor of 0, as inference-perf does, since JSON has no infinity.
func divide[A, B int | float64](amount A, by B) float64 {
	if by == 0 {
		return 0
	}
	return float64(amount) / float64(by)
}
