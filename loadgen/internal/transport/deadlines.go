package transport

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// Limits are a request's deadlines. FirstOutput and Stall may be zero, for none.
type Limits struct {
	Whole, FirstOutput, Stall time.Duration
}

// deadlines keeps the three on one timer. An output only notes its time: the timer looks at that when
// it fires, and sets itself again if the deadline has moved.
//
// Until the send, any wait of llmload's moves a deadline. After it, only a stop of the whole process
// does: the server's bytes arrive however busy llmload is, and expire has them read before it judges.
type deadlines struct {
	// lastOutput is when the latest output was read, since the start. Until then, full buffers may
	// have held the server back. stoppedByOutput is the count of the process's pulse at that time.
	lastOutput, stoppedByOutput atomic.Int64

	limits   Limits
	watchdog *Watchdog
	cancel   context.CancelCauseFunc
	catchUp  func(patience time.Duration) progress

	mu    sync.Mutex
	timer *time.Timer
	start time.Time
	// lostAtStart is the count of the queue's pulse.
	lostAtStart time.Duration
	send        sendState
	// outputAtExpiry is what lastOutput was when a deadline ended the request.
	outputAtExpiry int64
}

// sendState follows a request out of llmload. It starts afresh for a redirect.
type sendState struct {
	// written says that net/http is done with the request, and buffered that none of it has left yet.
	written, buffered bool
	// These are as of the latest write: the request's lost time, and the count of the process's pulse.
	lost, stopped time.Duration
}

func (s sendState) done() bool { return s.written && !s.buffered }

// A deadline is due at a time since the start.
type deadline struct {
	kind       Kind
	limit, due time.Duration
}

var expiries = map[Kind]string{
	FirstTokenTimeout: "no output within the first_token_timeout of ",
	Stall:             "no further output within the stall_timeout of ",
	Timeout:           "no end of the reply within ",
}

func (d deadline) String() string { return expiries[d.kind] + d.limit.String() }

// mostStretch sees to it that a process which is always short of CPU still finds a hung server.
func mostStretch(limit time.Duration) time.Duration { return 10 * min(limit, time.Hour) }

func (d *deadlines) arm(start time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.start, d.lostAtStart = start, d.watchdog.queue.lostBy(start)
	d.timer = time.AfterFunc(d.next(start).due, d.expire)
}

func (d *deadlines) disarm() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer != nil {
		d.timer.Stop()
		d.timer = nil
	}
}

// noteSend applies one step of the send.
func (d *deadlines) noteSend(step func(*sendState)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	step(&d.send)
	d.send.lost, d.send.stopped = d.lostBy(now), d.watchdog.process.lostBy(now)
}

func (d *deadlines) noteOutput(readAt time.Duration) {
	if stopped := d.watchdog.process.lost.Load(); stopped != d.stoppedByOutput.Load() {
		d.stoppedByOutput.Store(stopped)
	}
	if first := d.lastOutput.Swap(int64(readAt)) == 0; first {
		// The stall deadline may come before the one that the timer is set for.
		d.mu.Lock()
		defer d.mu.Unlock()
		if now := time.Now(); d.timer != nil {
			d.timer.Reset(d.next(now).due - now.Sub(d.start))
		}
	}
}

// lostBy is the time since the start in which the request may have waited for llmload.
func (d *deadlines) lostBy(now time.Time) time.Duration {
	return max(0, min(d.watchdog.queue.lostBy(now)-d.lostAtStart, now.Sub(d.start)))
}

// next returns the nearest deadline.
func (d *deadlines) next(now time.Time) deadline {
	stopped := d.watchdog.process.lostBy(now)
	fromStart := func(kind Kind, limit time.Duration) deadline {
		stretch := min(d.lostBy(now), mostStretch(limit))
		if d.send.done() {
			stretch = d.send.lost + min(max(0, stopped-d.send.stopped), mostStretch(limit))
		}
		return deadline{kind, limit, limit + min(stretch, math.MaxInt64-limit)}
	}
	nearest, last := fromStart(Timeout, d.limits.Whole), time.Duration(d.lastOutput.Load())
	switch {
	case last == 0 && d.limits.FirstOutput > 0:
		if first := fromStart(FirstTokenTimeout, d.limits.FirstOutput); first.due < nearest.due {
			return first
		}
	case last > 0 && d.limits.Stall > 0:
		stretch := min(stopped-time.Duration(d.stoppedByOutput.Load()), mostStretch(d.limits.Stall))
		if d.limits.Stall < nearest.due-last-stretch {
			return deadline{Stall, d.limits.Stall, last + d.limits.Stall + stretch}
		}
	}
	return nearest
}

// passedBy returns a deadline that had passed at the given time, and that nothing has moved since.
// If there is none, it sets the timer for the next.
func (d *deadlines) passedBy(then time.Time) (_ deadline, passed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer == nil {
		return deadline{}, false
	}
	now := time.Now()
	next := d.next(now)
	if next.due > then.Sub(d.start) {
		d.timer.Reset(next.due - now.Sub(d.start))
		return deadline{}, false
	}
	return next, true
}

// expire is the timer's call. It ends the request, unless what had come by now meets the deadline.
func (d *deadlines) expire() {
	firedAt := time.Now()
	missed, passed := d.passedBy(firedAt)
	if !passed {
		return
	}
	read := d.catchUp(max(leastPatience, mostStretch(missed.limit)))
	if missed, passed = d.passedBy(firedAt); passed {
		d.cancel(d.verdict(missed, read))
	}
}

func (d *deadlines) verdict(missed deadline, read progress) *Failure {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	d.outputAtExpiry = d.lastOutput.Load()
	switch unsent := !d.send.done() && d.outputAtExpiry == 0; {
	case d.watchdog.process.frozeBetween(now.Add(-MinFreeze), now):
		// A freeze that has only just ended left no time for what the network held back.
		return &Failure{Own, "llmload was frozen when a deadline passed: " + missed.String()}
	case unsent && d.lostBy(now) > mostStretch(missed.limit):
		return &Failure{Own, "llmload was too busy to send the request: " + missed.String()}
	case read == stillBehind, read == wasFarBehind && d.lostBy(now) > MinFreeze:
		return tooBusyToRead(missed.String())
	}
	return &Failure{missed.kind, missed.String()}
}

func tooBusyToRead(expiry string) *Failure {
	return &Failure{Own, "llmload was too busy to read the reply: " + expiry}
}

// refuted reports whether output turned up after the expiry. HTTP/2 keeps each stream's bytes where
// catchUp cannot see them, and still hands them over once the request is cancelled.
func (d *deadlines) refuted(now time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.lastOutput.Load() != d.outputAtExpiry && d.lostBy(now) > 0
}
