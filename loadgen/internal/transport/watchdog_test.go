package transport

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheWatchdogCountsALateBeatOnce(t *testing.T) {
	for late, want := range map[time.Duration][2]time.Duration{
		grace: {0, 0}, 200 * time.Millisecond: {300 * time.Millisecond, 0}, time.Second: {1100 * time.Millisecond, 1100 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := NewWatchdog(t.Context())
			w.queue.due.Add(-int64(late))
			time.Sleep(time.Minute)
			if got := [2]time.Duration{w.queue.lostBy(time.Now()), w.Frozen()}; got != want {
				t.Errorf("%s late: lost and frozen %v, want %v", late, got, want)
			}
		})
	}
}
