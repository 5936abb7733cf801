package bench

import (
	"math"
	"sync"
	"time"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/loadgen"
)

// The phases of a stage.
const (
	warmingUp = iota
	measuring
	coolingDown
	finished
)

// window follows one pair through a stage's phases, by the order of its sends. The load never stops
// between them, so the measured requests meet a server that is as busy as in the steady state.
type window struct {
	loadgen.NopRecorder
	// spans has each phase's length. An empty warm-up or cool-down is left out; an empty measuring has no end.
	spans [finished]plan.Span
	stop  chan struct{}
	halt  func()

	mu      sync.Mutex
	phase   int
	since   time.Time
	planned int
	sent    int
	// ends has the sequence number that follows each phase, as far as that is known.
	ends [finished]int
}

func newWindow(warmup, measured, cooldown plan.Span, start time.Time) *window {
	w := &window{spans: [finished]plan.Span{warmup, measured, cooldown}, stop: make(chan struct{})}
	w.halt = sync.OnceFunc(func() { close(w.stop) })
	w.enter(warmingUp, start)
	w.advance(start)
	return w
}

func (w *window) absent(phase int) bool { return phase != measuring && w.spans[phase] == plan.Span{} }

// bound returns the limits that the engine can keep exactly. Where counts and times are mixed, the
// window ends the pair through stop, which may let an unmeasured send or two through first.
func (w *window) bound() (total plan.Span) {
	counted, timed := true, true
	for phase, span := range w.spans {
		counted = counted && (span.Requests > 0 || w.absent(phase))
		timed = timed && (span.Duration > 0 || w.absent(phase))
		total.Requests += span.Requests
		total.Duration += span.Duration
	}
	if !counted {
		total.Requests = 0
	}
	if !timed {
		total.Duration = 0
	}
	return total
}

func (w *window) enter(phase int, at time.Time) {
	w.phase, w.since, w.planned = phase, at, 0
	end := w.sent
	for later := phase; later < finished; later++ {
		if end == math.MaxInt || w.spans[later].Requests == 0 && !w.absent(later) {
			end = math.MaxInt
		} else {
			end += w.spans[later].Requests
		}
		w.ends[later] = end
	}
	if phase == finished {
		w.halt()
	}
}

func (w *window) advance(now time.Time) {
	for w.phase < finished {
		span, at := w.spans[w.phase], now
		switch {
		case span.Duration > 0 && now.Sub(w.since) >= span.Duration:
			at = w.since.Add(span.Duration)
		case span.Requests > 0 && w.planned >= span.Requests, w.absent(w.phase):
		default:
			return
		}
		w.ends[w.phase] = w.sent
		w.enter(w.phase+1, at)
	}
}

func (w *window) count(planned, sent int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	w.advance(now)
	w.planned += planned
	w.sent += sent
	w.advance(now)
}

func (w *window) Open(loadgen.Flow) loadgen.Recorder { return w }

func (w *window) Sent(time.Duration) { w.count(1, 1) }

func (w *window) Skipped(_ loadgen.SkipReason, count int) { w.count(count, 0) }

func (w *window) measures(sequence int) bool {
	// With no other phase, a send that was planned in time but made a moment after the end still counts.
	if w.absent(warmingUp) && w.absent(coolingDown) {
		return true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return sequence >= w.ends[warmingUp] && sequence < w.ends[measuring]
}

// progress returns the phase, and the share of it that has passed, or -1 if its length is unknown.
func (w *window) progress() (phase int, share float64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.phase == finished {
		return finished, 1
	}
	share = -1
	if span := w.spans[w.phase]; span.Requests > 0 {
		share = float64(w.planned) / float64(span.Requests)
	}
	if span := w.spans[w.phase]; span.Duration > 0 {
		share = max(share, float64(time.Since(w.since))/float64(span.Duration))
	}
	if share >= 1 && w.absent(coolingDown) && w.phase == measuring || share >= 1 && w.phase == coolingDown {
		return finished, 1
	}
	return w.phase, min(share, 1)
}
