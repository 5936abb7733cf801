package status

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

const (
	span  = 15 * time.Minute
	step  = 5 * time.Second
	steps = int64(span / step)
)

// history has a T for each step of the last span. Times are durations since the page started, so
// a change of the wall clock does not disturb it.
type history[T any] struct {
	latest int64
	slots  [steps]T
}

// at returns the slot for a time, which must not be before that of the previous call.
func (h *history[T]) at(now time.Duration) *T {
	index := int64(now / step)
	for stale := max(h.latest+1, index-steps+1); stale <= index; stale++ {
		h.slots[stale%steps] = *new(T)
	}
	h.latest = index
	return &h.slots[index%steps]
}

// last yields the steps of the span that ends now, oldest first, each with its start.
func (h *history[T]) last(now time.Duration) iter.Seq2[time.Duration, T] {
	return func(yield func(time.Duration, T) bool) {
		for index := max(0, int64(now/step)-steps+1); index <= h.latest; index++ {
			if !yield(time.Duration(index)*step, h.slots[index%steps]) {
				return
			}
		}
	}
}

// past is what the charts and the counts show of a profile's last span. No verdict rests on it.
type past struct {
	failed, wrong, lost tallies
	latencies           [measures]latencies
}

func (p *past) addSkipped(count int, now time.Duration) {
	lost := p.lost.at(now)
	lost.Some += count
	lost.Total += count
}

func (p *past) add(result *loadgen.Result, now time.Duration) {
	p.lost.at(now).count(result.Outcome == loadgen.Incomplete)
	if result.Outcome == loadgen.Incomplete {
		return
	}
	p.failed.at(now).count(result.Outcome == loadgen.Failure)
	if len(result.Checks) > 0 {
		p.wrong.at(now).count(slices.Contains(result.Checks, datasets.Fail))
	}
	if !result.Untimed {
		p.latencies[ttft].add(result.TTFT, now)
		p.latencies[tpot].add(result.TPOT, now)
		if result.Outcome == loadgen.Success {
			p.latencies[duration].add(result.Duration, now)
		}
	}
}

// tally counts some of a total.
type tally struct{ Some, Total int }

func (t *tally) count(isOne bool) {
	t.Total++
	if isOne {
		t.Some++
	}
}

// tallies is a history of one tally.
type tallies struct{ history[tally] }

func (t *tallies) sum(now time.Duration) (sum tally) {
	for _, part := range t.last(now) {
		sum.Some += part.Some
		sum.Total += part.Total
	}
	return sum
}

// latencies is a history of one latency. Only the latest step keeps a sketch.
type latencies struct {
	history[spread]
	sketch *ddsketch.DDSketch
}

// spread is in seconds, and zero for a step with no sample.
type spread struct{ median, slowest float32 }

func (l *latencies) add(latency, now time.Duration) {
	if latency <= 0 {
		return
	}
	if l.sketch == nil {
		// It fails only for an accuracy outside 0 to 1.
		l.sketch, _ = ddsketch.LogCollapsingLowestDenseDDSketch(0.01, 1024)
	} else if int64(now/step) != l.latest {
		l.settle()
		l.sketch.Clear()
	}
	slot := l.at(now)
	slot.slowest = max(slot.slowest, float32(latency.Seconds()))
	_ = l.sketch.Add(latency.Seconds()) // Any positive duration is in range.
}

func (l *latencies) settle() {
	if l.sketch == nil {
		return
	}
	if median, err := l.sketch.GetValueAtQuantile(0.5); err == nil {
		slot := &l.slots[l.latest%steps]
		slot.median = min(float32(median), slot.slowest)
	}
}

// points returns the age, the median and the slowest of each step that has a sample, in seconds.
func (l *latencies) points(now time.Duration) [][3]float32 {
	l.settle()
	points := [][3]float32{}
	for start, slot := range l.last(now) {
		if slot.slowest > 0 {
			points = append(points, [3]float32{age(start, now), slot.median, slot.slowest})
		}
	}
	return points
}

// age is the seconds since the end of the step that began at start; 0 for the present one.
func age(start, now time.Duration) float32 {
	return float32(math.Round(max(0, now-start-step).Seconds()*10) / 10)
}
