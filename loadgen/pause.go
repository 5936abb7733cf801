package loadgen

import (
	"sync"
	"sync/atomic"
	"time"
)

// pauses says what is not to be sent to.
type pauses struct {
	all atomic.Bool
	// until has a time.Time for each target's name.
	until sync.Map
}

func (p *pauses) end(target string) time.Time {
	stored, _ := p.until.Load(target)
	until, _ := stored.(time.Time)
	return until
}

func (p *pauses) of(target string) bool { return time.Now().Before(p.end(target)) }

// SetPaused stops or restarts sending. Requests in flight finish, and planned sends are skipped.
func (e *Engine) SetPaused(paused bool) { e.pauses.all.Store(paused) }

// Paused reports whether all sending is paused.
func (e *Engine) Paused() bool { return e.pauses.all.Load() }

// PauseTarget stops sending to one target until the given time, through reloads. A time that has passed
// ends the pause. The work is planned, so a request in flight that fails meanwhile is Incomplete.
func (e *Engine) PauseTarget(target string, until time.Time) {
	e.pauses.until.Store(target, until)
	for name := range e.pauses.until.Range {
		if name, _ := name.(string); !e.pauses.of(name) {
			e.pauses.until.Delete(name)
		}
	}
}

// PausedUntil is zero unless PauseTarget holds for the target now.
func (e *Engine) PausedUntil(target string) time.Time {
	if !e.pauses.of(target) {
		return time.Time{}
	}
	return e.pauses.end(target)
}
