package simulator

import (
	"container/list"
	"context"
	"errors"
	"sync"
)

var errQueueFull = errors.New("the queue is full")

// scheduler admits requests in order, while the batch and the KV cache have room.
type scheduler struct {
	maxBatch, maxQueue, capacity int

	mu      sync.Mutex
	running int
	used    int
	queue   list.List // of *seat
}

// seat is a request's place in the queue, and then in the batch.
type seat struct {
	tokens   int
	queued   *list.Element // nil once it runs
	admitted chan struct{}
}

// join queues a request that needs the given tokens of KV cache. The seat must be left.
func (s *scheduler) join(tokens int) (*seat, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	joined := &seat{tokens: tokens, admitted: make(chan struct{}, 1)}
	joined.queued = s.queue.PushBack(joined)
	s.admit()
	if joined.queued != nil && s.queue.Len() > s.maxQueue {
		s.queue.Remove(joined.queued)
		return nil, errQueueFull
	}
	return joined, nil
}

func (t *seat) wait(ctx context.Context) error {
	select {
	case <-t.admitted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// grow takes room for one more token, and returns the size of the batch. If the KV cache is full,
// the request is preempted instead: it goes to the head of the queue, and must wait again.
func (s *scheduler) grow(t *seat) (batch int, preempted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.tokens++
	s.used++
	if s.used <= s.capacity {
		return s.running, false
	}
	s.running--
	s.used -= t.tokens
	t.queued = s.queue.PushFront(t)
	return s.running, true
}

func (s *scheduler) leave(t *seat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.queued != nil {
		s.queue.Remove(t.queued)
	} else {
		s.running--
		s.used -= t.tokens
	}
	s.admit()
}

func (s *scheduler) admit() {
	for s.running < s.maxBatch && s.queue.Len() > 0 {
		next, _ := s.queue.Front().Value.(*seat)
		if s.used+next.tokens > s.capacity {
			return
		}
		s.queue.Remove(next.queued)
		next.queued = nil
		s.running++
		s.used += next.tokens
		next.admitted <- struct{}{}
	}
}

type occupancy struct {
	running, waiting, kvCacheUsage float64
}

func (s *scheduler) occupancy() occupancy {
	s.mu.Lock()
	defer s.mu.Unlock()
	return occupancy{float64(s.running), float64(s.queue.Len()), float64(s.used) / float64(s.capacity)}
}
