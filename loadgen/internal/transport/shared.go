package transport

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrPending is the error for a wait that ended before another request's fetch did.
var ErrPending = errors.New("an earlier request is still waiting for it")

// Shared is something that requests need first, such as a token. One of them fetches it, so a slow
// server is not asked ever more often. The others soon give up, or they would all leave at once.
type Shared[T any] struct {
	mu      sync.Mutex
	current *fetch[T]
}

type fetch[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// Get calls get, and waits until that or ctx ends. If a call is under way it waits for that one
// instead, and only until the given time, unless that is zero.
func (s *Shared[T]) Get(ctx context.Context, until time.Time, get func() (T, error)) (none T, _ error) {
	var tooLate <-chan time.Time
	s.mu.Lock()
	f := s.current
	if f == nil {
		f = &fetch[T]{done: make(chan struct{})}
		s.current = f
		go func() {
			defer close(f.done)
			f.value, f.err = get()
			s.mu.Lock()
			defer s.mu.Unlock()
			s.current = nil
		}()
	} else if !until.IsZero() {
		tooLate = time.After(time.Until(until))
	}
	s.mu.Unlock()
	select {
	case <-f.done:
		return f.value, f.err
	case <-tooLate:
		return none, ErrPending
	case <-ctx.Done():
		return none, &Failure{Own, "llmload stopped before the send"}
	}
}
