package loadgen

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// expiry is the cause with which a deadline cancels its request.
type expiry struct {
	class Class
	limit time.Duration
	// frozen says that the process was not running when the deadline passed.
	frozen bool
}

func (e expiry) Error() string {
	switch e.class {
	case ClassFirstTokenTimeout:
		return "no output within the first_token_timeout of " + e.limit.String()
	case ClassStall:
		return "no further output within the stall_timeout of " + e.limit.String()
	default:
		return "no end of the reply within " + e.limit.String()
	}
}

// deadlines keeps a request's three deadlines on one timer. An output only notes its time: the timer
// looks at that when it fires, and sets itself again if the deadline has moved.
type deadlines struct {
	lastOutput atomic.Int64

	mu       sync.Mutex
	timer    *time.Timer
	start    time.Time
	limits   Request
	watchdog *watchdog
	cancel   context.CancelCauseFunc
}

func (d *deadlines) arm(start time.Time, limits Request, watchdog *watchdog, cancel context.CancelCauseFunc) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.start, d.limits, d.watchdog, d.cancel = start, limits, watchdog, cancel
	due, _ := d.next()
	d.timer = time.AfterFunc(due, d.check)
}

func (d *deadlines) sawOutput(at time.Duration) {
	if first := d.lastOutput.Swap(int64(at)) == 0; first {
		// The stall deadline may come before the one that the timer is set for.
		d.check()
	}
}

// next returns the nearest deadline, as a time since the start.
func (d *deadlines) next() (time.Duration, expiry) {
	due, cause := d.limits.Timeout, expiry{class: ClassTimeout, limit: d.limits.Timeout}
	switch last := time.Duration(d.lastOutput.Load()); {
	case !d.limits.Stream:
	case last == 0 && d.limits.FirstTokenTimeout < due:
		return d.limits.FirstTokenTimeout, expiry{class: ClassFirstTokenTimeout, limit: d.limits.FirstTokenTimeout}
	case last > 0 && d.limits.StallTimeout < due-last:
		return last + d.limits.StallTimeout, expiry{class: ClassStall, limit: d.limits.StallTimeout}
	}
	return due, cause
}

func (d *deadlines) check() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer == nil {
		return
	}
	due, cause := d.next()
	now, deadline := time.Now(), d.start.Add(due)
	if now.Before(deadline) {
		d.timer.Reset(deadline.Sub(now))
		return
	}
	// A freeze that ended just before the deadline left no time to read what had come.
	cause.frozen = d.watchdog.frozeBetween(deadline.Add(-minFreeze), now)
	d.cancel(cause)
}

func (d *deadlines) disarm() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer != nil {
		d.timer.Stop()
		d.timer = nil
	}
}
