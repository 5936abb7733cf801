package transport

import (
	"context"
	"runtime"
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

// Watchdog notices when requests are kept waiting: the process is stopped, throttled, short of CPU or
// memory, or has more work than it can do.
type Watchdog struct {
	// Go runs a goroutine that a timer woke ahead of the others, so process misses a beat only if
	// nothing runs. queue goes to the back for each beat, and so also waits as long as a request does.
	process, queue pulse
}

// NewWatchdog watches until ctx ends.
func NewWatchdog(ctx context.Context) *Watchdog {
	w := new(Watchdog)
	w.process.start(ctx, func() {})
	w.queue.start(ctx, runtime.Gosched)
	return w
}

// BeStrict makes it see shorter pauses, at a cost in wake-ups that only a bounded run should pay.
func (w *Watchdog) BeStrict() {
	w.process.interval.Store(int64(strictBeat))
	w.queue.interval.Store(int64(strictBeat))
}

// Lose notes a silence of the whole process that ends now.
func (w *Watchdog) Lose(silence time.Duration) {
	w.process.lose(silence)
	w.queue.lose(silence)
}

// Frozen is the time so far that was lost in freezes.
func (w *Watchdog) Frozen() time.Duration { return time.Duration(w.queue.frozen.Load()) }

// FrozeBetween reports whether a freeze ended after from.
func (w *Watchdog) FrozeBetween(from, now time.Time) bool { return w.queue.frozeBetween(from, now) }

// A pulse is a goroutine that should beat at an interval, and adds up the silences when it does not.
type pulse struct {
	epoch time.Time
	// due and thaw are times since epoch: when the next beat should come, and when the latest freeze ended.
	due, thaw    atomic.Int64
	lost, frozen atomic.Int64
	interval     atomic.Int64
}

func (p *pulse) start(ctx context.Context, beforeBeat func()) {
	p.epoch = time.Now()
	p.interval.Store(int64(slowBeat))
	p.due.Store(int64(slowBeat))
	go func() {
		for timer := time.NewTimer(slowBeat); ; timer.Reset(time.Duration(p.interval.Load())) {
			select {
			case <-timer.C:
				beforeBeat()
				now := time.Now()
				p.lose(p.overdue(now))
				p.due.Store(int64(now.Sub(p.epoch)) + p.interval.Load())
			case <-ctx.Done():
				return
			}
		}
	}()
}

func (p *pulse) lose(silence time.Duration) {
	p.lost.Add(int64(silence))
	if silence > MinFreeze {
		p.thaw.Store(int64(time.Since(p.epoch)))
		p.frozen.Add(int64(silence))
	}
}

// overdue is a silence that no beat has noted yet.
func (p *pulse) overdue(now time.Time) time.Duration {
	if late := now.Sub(p.epoch) - time.Duration(p.due.Load()); late > grace {
		return late + time.Duration(p.interval.Load())
	}
	return 0
}

// lostBy is all the silences so far.
func (p *pulse) lostBy(now time.Time) time.Duration {
	return p.overdue(now) + time.Duration(p.lost.Load())
}

func (p *pulse) frozeBetween(from, now time.Time) bool {
	overdue, thaw := p.overdue(now), time.Duration(p.thaw.Load())
	return overdue > MinFreeze || thaw > 0 && thaw > from.Sub(p.epoch)
}
