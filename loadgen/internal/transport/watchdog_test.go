package transport

import (
	"runtime"
	"sync"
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

// Each goroutine is brief, so timers fire on time. Only what waits in the queue sees how long that is.
func TestTheWatchdogSeesALongQueue(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	w := NewWatchdog(t.Context())
	var workers sync.WaitGroup
	for range 150 {
		workers.Go(func() {
			for range 3 {
				for began := time.Now(); time.Since(began) < ms; {
					continue
				}
				runtime.Gosched()
			}
		})
	}
	workers.Wait()
	if w.queue.lostBy(time.Now()) == 0 {
		t.Error("no time was lost")
	}
}
