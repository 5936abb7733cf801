package transport

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestWhichRepliesAreSteady(t *testing.T) {
	for name, c := range map[string]struct {
		gapsMS []int
		steady bool
	}{
		"tokens well apart":            {[]int{20, 20, 20}, true},
		"two tokens at once, at first": {[]int{0, 20, 20, 20}, true},
		"a stall among them":           {[]int{20, 20, 20, 900}, true},
		"pings in a stall":             {[]int{1000, 1000, 1000, 1000}, false},
		"a fast model":                 {[]int{5, 5, 5, 5}, false},
		"tokens in pairs":              {[]int{20, 1, 20, 1, 20, 1, 20}, false},
		"steady again after a burst":   {[]int{20, 20, 20, 1, 20, 20, 20, 20, 20}, false},
	} {
		var r rhythm
		for _, gap := range c.gapsMS {
			r.note(time.Duration(gap) * time.Millisecond)
		}
		if r.steady() != c.steady {
			t.Errorf("%s: steady is %v", name, r.steady())
		}
	}
}

func TestAReplyInheritsASteadyRhythmFromItsFirstOutputOn(t *testing.T) {
	shortcutStreams.Add(manyStreams)
	defer shortcutStreams.Add(-manyStreams)
	synctest.Test(t, func(t *testing.T) {
		var connection shortcut
		var reply *body
		begin := func() {
			connection.requested.Store(true)
			connection.diverts([]byte("HTTP/1.1 200 OK\r\n\r\n"))
			start := time.Now()
			reply = &body{sink: new(keeper), start: start, socket: &connection}
			reply.clock.wallStart = start.UnixNano()
			connection.to.Store(reply)
		}
		nextMayWait := func(gap time.Duration) bool {
			time.Sleep(gap)
			connection.arrived.Store(time.Now().UnixNano())
			return connection.diverts([]byte(chunked(token))) && connection.mayWait()
		}

		begin()
		reply.sawOutput = true
		for gap := 1; gap <= steadyGaps; gap++ {
			if got := nextMayWait(20 * ms); got != (gap == steadyGaps) {
				t.Fatalf("after gap %d of the first reply: %t", gap, got)
			}
		}

		begin()
		for _, gap := range []time.Duration{20 * ms, 20 * ms, 20 * ms, 20 * ms, 0} {
			if nextMayWait(gap) {
				t.Fatal("a first output would wait for a batch")
			}
		}
		reply.sawOutput = true
		if !nextMayWait(20 * ms) {
			t.Fatal("the second reply learns the rhythm afresh")
		}
		if nextMayWait(ms) {
			t.Fatal("a reply stays in the batch after a short gap")
		}

		begin()
		reply.sawOutput = true
		if nextMayWait(20 * ms) {
			t.Fatal("a reply inherits a rhythm that was broken")
		}
	})
}
