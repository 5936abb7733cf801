package transport

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Limits are a request's deadlines. FirstOutput and Stall may be zero, for none.
type Limits struct {
	Whole, FirstOutput, Stall time.Duration
}

// deadlines keeps the three on one timer. An output only notes its time: the timer looks at that when
// it fires, and sets itself again if the deadline has moved. Time that llmload lost is not the server's.
type deadlines struct {
	// lastOutput is a time since the start, and lostByThen the watchdog's count when it came.
	lastOutput, lostByThen atomic.Int64

	mu         sync.Mutex
	timer      *time.Timer
	start      time.Time
	lostBefore time.Duration
	limits     Limits
	watchdog   *Watchdog
	cancel     context.CancelCauseFunc
}

func (d *deadlines) arm(start time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.start, d.lostBefore = start, d.watchdog.Lost(start)
	due, _, _ := d.next(start)
	d.timer = time.AfterFunc(due, d.check)
}

// SawOutput takes the time of an output, since the start.
func (d *deadlines) SawOutput(at time.Duration) {
	if lost := d.watchdog.lost.Load(); lost != d.lostByThen.Load() {
		d.lostByThen.Store(lost)
	}
	if first := d.lastOutput.Swap(int64(at)) == 0; first {
		// The stall deadline may come before the one that the timer is set for.
		d.check()
	}
}

// Lost is the time since the start in which llmload may not have run.
func (d *deadlines) Lost(now time.Time) time.Duration {
	return max(0, min(d.watchdog.Lost(now)-d.lostBefore, now.Sub(d.start)))
}

// next returns the nearest deadline, as a time since the start.
func (d *deadlines) next(now time.Time) (due, limit time.Duration, kind Kind) {
	// The cap sees to it that a process which is always short of CPU still finds a hung server.
	const mostStretched = 10
	stretched := func(limit, lost time.Duration) time.Duration {
		return limit + min(lost, mostStretched*min(limit, time.Hour))
	}
	due, limit, kind = stretched(d.limits.Whole, d.Lost(now)), d.limits.Whole, Timeout
	last := time.Duration(d.lastOutput.Load())
	if first := stretched(d.limits.FirstOutput, d.Lost(now)); last == 0 && d.limits.FirstOutput > 0 && first < due {
		return first, d.limits.FirstOutput, FirstTokenTimeout
	}
	if stall := stretched(d.limits.Stall, d.watchdog.Lost(now)-time.Duration(d.lostByThen.Load())); last > 0 && d.limits.Stall > 0 && stall < due-last {
		return last + stall, d.limits.Stall, Stall
	}
	return due, limit, kind
}

var expiries = map[Kind]string{
	FirstTokenTimeout: "no output within the first_token_timeout of ",
	Stall:             "no further output within the stall_timeout of ",
	Timeout:           "no end of the reply within ",
}

func (d *deadlines) check() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer == nil {
		return
	}
	now := time.Now()
	due, limit, kind := d.next(now)
	switch left := due - now.Sub(d.start); {
	case left > 0:
		d.timer.Reset(left)
	case d.watchdog.FrozeBetween(now.Add(-MinFreeze), now):
		// A freeze that has only just ended left no time to read what had come.
		d.cancel(&Failure{Own, "llmload was frozen when a deadline passed: " + expiries[kind] + limit.String()})
	default:
		d.cancel(&Failure{kind, expiries[kind] + limit.String()})
	}
}

func (d *deadlines) disarm() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer != nil {
		d.timer.Stop()
		d.timer = nil
	}
}
