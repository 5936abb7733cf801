package transport

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// MinFreeze is the shortest silence that counts as a freeze. What was timed across one says nothing of a server.
	MinFreeze = 500 * time.Millisecond
	// A beat that is later than grace shows that the process was kept waiting.
	grace                = 25 * time.Millisecond
	slowBeat, strictBeat = 100 * time.Millisecond, 20 * time.Millisecond
)

// Watchdog notices when the process does not run: stopped, throttled, or starved of CPU or memory.
type Watchdog struct {
	epoch time.Time
	// due and thaw are times since epoch: when the next beat should come, and when the latest freeze ended.
	due, thaw    atomic.Int64
	lost, frozen atomic.Int64
	beat         atomic.Int64
}

// NewWatchdog watches until ctx ends.
func NewWatchdog(ctx context.Context) *Watchdog {
	w := &Watchdog{epoch: time.Now()}
	w.beat.Store(int64(slowBeat))
	w.due.Store(int64(slowBeat))
	go func() {
		for timer := time.NewTimer(slowBeat); ; timer.Reset(time.Duration(w.beat.Load())) {
			select {
			case <-timer.C:
				now := time.Now()
				w.Lose(w.overdue(now))
				w.due.Store(int64(now.Sub(w.epoch)) + w.beat.Load())
			case <-ctx.Done():
				return
			}
		}
	}()
	return w
}

// BeStrict makes it see shorter pauses, at a cost in wake-ups that only a bounded run should pay.
func (w *Watchdog) BeStrict() { w.beat.Store(int64(strictBeat)) }

// Lose notes a silence that ends now.
func (w *Watchdog) Lose(silence time.Duration) {
	if w.lost.Add(int64(silence)); silence > MinFreeze {
		w.thaw.Store(int64(time.Since(w.epoch)))
		w.frozen.Add(int64(silence))
	}
}

// overdue is a silence that has just ended, before the watchdog has woken to note it.
func (w *Watchdog) overdue(now time.Time) time.Duration {
	if late := now.Sub(w.epoch) - time.Duration(w.due.Load()); late > grace {
		return late + time.Duration(w.beat.Load())
	}
	return 0
}

// Lost is all the time so far in which the process may not have run.
func (w *Watchdog) Lost(now time.Time) time.Duration {
	return w.overdue(now) + time.Duration(w.lost.Load())
}

// Frozen is the part of Lost that came in freezes.
func (w *Watchdog) Frozen() time.Duration { return time.Duration(w.frozen.Load()) }

// FrozeBetween reports whether a freeze ended after from.
func (w *Watchdog) FrozeBetween(from, now time.Time) bool {
	overdue, thaw := w.overdue(now), time.Duration(w.thaw.Load())
	return overdue > MinFreeze || thaw > 0 && thaw > from.Sub(w.epoch)
}
