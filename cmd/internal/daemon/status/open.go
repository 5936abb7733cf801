package status

import (
	"slices"
	"sort"
	"sync"
	"time"
)

// openRequests are a sender's requests in flight, the oldest first, so max_in_flight bounds them. It has a lock of
// its own, since first outputs come on the goroutines that read many streams.
type openRequests struct {
	mu       sync.Mutex
	requests []openRequest
}

type openRequest struct {
	sent time.Duration
	// answerer is nil until the first output, and then the sender or one of its backends.
	answerer *pulse
}

func (o *openRequests) add(now time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.requests = append(o.requests, openRequest{sent: now})
}

// find goes by a request's start, since a send has no id yet. Two that left at once may change places.
// It returns -1 for none.
func (o *openRequests) find(start time.Duration) int {
	return sort.Search(len(o.requests), func(i int) bool { return o.requests[i].sent > start }) - 1
}

func (o *openRequests) answer(start time.Duration, by *pulse) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := o.find(start); i >= 0; i-- {
		if o.requests[i].answerer == nil {
			o.requests[i].answerer = by
			return
		}
	}
}

func (o *openRequests) end(start time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if i := o.find(start); i >= 0 {
		o.requests = slices.Delete(o.requests, i, i+1)
	}
}

// keepNewest is for a request that has ended with no result yet. To forget the oldest can blame no server.
func (o *openRequests) keepNewest(count int) {
	const roomKept = 16
	o.mu.Lock()
	defer o.mu.Unlock()
	o.requests = slices.Delete(o.requests, 0, max(0, len(o.requests)-count))
	if len(o.requests) == 0 && cap(o.requests) > roomKept {
		o.requests = nil
	}
}

// sentBefore counts those that fit, and gives the time of the oldest.
func (o *openRequests) sentBefore(at time.Duration, fits func(openRequest) bool) (count int, oldest time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, request := range o.requests[:o.find(at)+1] {
		if fits(request) {
			if count++; count == 1 {
				oldest = request.sent
			}
		}
	}
	return count, oldest
}
