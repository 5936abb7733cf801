package loadgen

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// leastOverdue is the shortest wait that is worth a look at the server's queue.
	leastOverdue = 250 * time.Millisecond
	// overdueInterval is how often a wait that goes on is told of again.
	overdueInterval = time.Second
)

// usualWait follows a flow's time to its first output. One long wait moves it little.
type usualWait struct{ nanoseconds atomic.Int64 }

func (u *usualWait) overdueAfter() time.Duration {
	return max(leastOverdue, 2*time.Duration(u.nanoseconds.Load()))
}

func (u *usualWait) add(wait time.Duration) {
	const memory = 8
	u.nanoseconds.Add((int64(min(wait, u.overdueAfter())) - u.nanoseconds.Load()) / memory)
}

// watchWait calls tell while a request that is sent now waits unusually long for its first output.
func (f *openFlow) watchWait(tell func(target, replica string, sent time.Time)) (answered func()) {
	if tell == nil || !f.recipe.target.Scraped {
		return func() {}
	}
	var mu sync.Mutex
	var timer *time.Timer
	sent, waiting := time.Now(), true
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(f.usualWait.overdueAfter(), func() {
		tell(f.recipe.target.Name, f.replica.name, sent)
		mu.Lock()
		defer mu.Unlock()
		if waiting {
			timer.Reset(overdueInterval)
		}
	})
	return func() {
		f.usualWait.add(time.Since(sent))
		mu.Lock()
		defer mu.Unlock()
		waiting = false
		timer.Stop()
	}
}
