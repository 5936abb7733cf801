package transport

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// A timeline is a request's deadlines on a fake clock.
type timeline struct{ deadlines }

func (l *timeline) sent()   { l.noteSend(func(send *sendState) { send.written = true }) }
func (l *timeline) output() { l.noteOutput(time.Since(l.start)) }

// busy has llmload's queue keep requests waiting, a little at a time.
func (l *timeline) busy(span time.Duration) {
	for range span / (100 * ms) {
		time.Sleep(100*ms - time.Nanosecond)
		l.watchdog.queue.lose(100 * ms)
		time.Sleep(time.Nanosecond)
	}
}

// behind has the next expiry find a backlog, which takes a second to read and may hold an output.
func (l *timeline) behind(read progress, holdsOutput bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	first := true
	l.catchUp = func(time.Duration) progress {
		if !first {
			return caughtUp
		}
		first = false
		l.busy(time.Second)
		if holdsOutput {
			l.output()
		}
		return read
	}
}

func TestOnlyTheServersTimeCountsAgainstADeadline(t *testing.T) {
	const s = time.Second
	whole := Limits{Whole: 2 * s}
	streamed := Limits{Whole: time.Minute, FirstOutput: 2 * s, Stall: s}
	for name, c := range map[string]struct {
		limits Limits
		events func(*timeline)
		kind   Kind
		at     time.Duration
	}{
		"hung":                   {streamed, func(l *timeline) { l.sent() }, FirstTokenTimeout, 2 * s},
		"hung in connecting":     {streamed, func(*timeline) {}, FirstTokenTimeout, 2 * s},
		"busy before the send":   {streamed, func(l *timeline) { l.busy(5 * s); l.sent() }, FirstTokenTimeout, 7 * s},
		"the same, not streamed": {whole, func(l *timeline) { l.busy(5 * s); l.sent() }, Timeout, 7 * s},
		"too busy ever to send":  {streamed, func(l *timeline) { l.busy(30 * s) }, Own, 22 * s},
		"busy after the send":    {streamed, func(l *timeline) { l.sent(); l.busy(5 * s) }, FirstTokenTimeout, 2 * s},
		"written, but not flushed": {streamed, func(l *timeline) {
			l.noteSend(func(send *sendState) { send.written, send.buffered = true, true })
			l.busy(5 * s)
			l.noteSend(func(send *sendState) { send.buffered = false })
		}, FirstTokenTimeout, 7 * s},
		"stopped after the send": {streamed, func(l *timeline) {
			l.sent()
			time.Sleep(s)
			l.watchdog.Lose(300 * ms)
		}, FirstTokenTimeout, 2300 * ms},
		"stalled while llmload is busy": {streamed, func(l *timeline) {
			l.sent()
			l.busy(s)
			l.output()
			l.busy(5 * s)
		}, Stall, 2 * s},
		"an output waited unread": {streamed, func(l *timeline) { l.sent(); l.behind(caughtUp, true) }, Stall, 4 * s},
		"other bytes waited":      {whole, func(l *timeline) { l.sent(); l.behind(caughtUp, false) }, Timeout, 3 * s},
		"the buffers were full":   {whole, func(l *timeline) { l.sent(); l.behind(wasFarBehind, true) }, Own, 3 * s},
		"never caught up":         {whole, func(l *timeline) { l.sent(); l.behind(stillBehind, false) }, Own, 3 * s},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := &timeline{deadlines{limits: c.limits, watchdog: NewWatchdog(t.Context())}}
				ctx, cancel := context.WithCancelCause(t.Context())
				l.cancel, l.catchUp = cancel, func(time.Duration) progress { return caughtUp }
				l.arm(time.Now())
				ended := make(chan time.Duration, 1)
				context.AfterFunc(ctx, func() { ended <- time.Since(l.start) })
				c.events(l)
				at := <-ended
				if failure, _ := errors.AsType[*Failure](context.Cause(ctx)); failure.Kind != c.kind || at != c.at {
					t.Errorf("got %q at %s, want %q at %s: %s", failure.Kind, at, c.kind, c.at, failure)
				}
			})
		})
	}
}
