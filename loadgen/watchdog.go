package loadgen

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	watchdogBeat = 100 * time.Millisecond
	// minFreeze is the shortest silence of the watchdog that counts as a freeze.
	minFreeze = 500 * time.Millisecond
)

// watchdog notices when the process does not run: stopped, throttled, or starved of CPU or memory.
// What was timed across such a freeze says nothing of a server.
type watchdog struct {
	epoch time.Time
	// beat and thaw are times since epoch: the latest sign of life, and the end of the latest freeze.
	beat, thaw, frozen atomic.Int64
}

func (w *watchdog) run(ctx context.Context) {
	ticker := time.NewTicker(watchdogBeat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			w.note(time.Since(w.epoch))
		case <-ctx.Done():
			return
		}
	}
}

func (w *watchdog) note(now time.Duration) {
	if silence := now - time.Duration(w.beat.Load()); silence > minFreeze {
		w.thaw.Store(int64(now))
		w.frozen.Add(int64(silence))
	}
	w.beat.Store(int64(now))
}

// frozeBetween also sees a freeze that has just ended, before the watchdog has woken to note it.
func (w *watchdog) frozeBetween(from, now time.Time) bool {
	if now.Sub(w.epoch)-time.Duration(w.beat.Load()) > minFreeze {
		return true
	}
	thaw := time.Duration(w.thaw.Load())
	return thaw > 0 && thaw > from.Sub(w.epoch)
}
