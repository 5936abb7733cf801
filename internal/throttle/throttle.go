// Package throttle keeps what recurs from flooding the log.
package throttle

import (
	"maps"
	"math"
	"sync"
	"time"
)

// maxSubjects bounds a Throttle. Past it, a new subject waits until an old one is due again.
const maxSubjects = 256

// Throttle lets each subject through once in an interval. It is safe for concurrent use.
type Throttle struct {
	interval time.Duration

	mu       sync.Mutex
	subjects map[string]*subject
	// open says that a line has gone out since the last recovery, and latest when any subject last came up.
	open   bool
	latest time.Time
}

type subject struct {
	shownAt time.Time
	times   int
}

// Once is the interval for what is said only once.
const Once = time.Duration(math.MaxInt64)

// Every returns a Throttle with the given interval.
func Every(interval time.Duration) *Throttle {
	return &Throttle{interval: interval, subjects: make(map[string]*subject)}
}

// Due counts an occurrence. If a line is due, it returns how many the line stands for.
func (t *Throttle) Due(about string) (times int, due bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latest = time.Now()
	s := t.subjects[about]
	if s == nil {
		maps.DeleteFunc(t.subjects, func(_ string, old *subject) bool {
			return len(t.subjects) == maxSubjects && t.isDue(old)
		})
		if len(t.subjects) == maxSubjects {
			return 0, false
		}
		s = new(subject)
		t.subjects[about] = s
	}
	if s.times++; !t.isDue(s) {
		return 0, false
	}
	times, t.open = s.times, true
	*s = subject{shownAt: t.latest}
	return times, true
}

func (t *Throttle) isDue(s *subject) bool {
	return s.shownAt.IsZero() || t.latest.Sub(s.shownAt) >= t.interval
}

// Recovered is true once after a line has gone out, when nothing has come up for quiet. After a
// quiet above zero, the next trouble is news, and is due at once.
func (t *Throttle) Recovered(quiet time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.open || time.Since(t.latest) < quiet {
		return false
	}
	if t.open = false; quiet > 0 {
		clear(t.subjects)
	}
	return true
}
