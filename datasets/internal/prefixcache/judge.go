// Package prefixcache tells whether the warm turns of sessions come from a server's prefix cache, and whether they
// do so less often than they used to. Healthy servers miss too, so a miss alone is never a failure.
package prefixcache

import (
	"sync"
	"time"
)

// distrustTurns is how long a count's details are ignored once a turn's speed has contradicted it.
const distrustTurns = 32

// Turn is what the reply to one turn showed.
type Turn struct {
	// PromptTokens and CachedTokens are the server's counts, or -1.
	PromptTokens int
	CachedTokens int
	// TTFT is zero if it can't be trusted.
	TTFT time.Duration
	// Backend is the one that a gateway named, if any.
	Backend string
}

// Session is what the turns of one session have shown so far. Its Judge's lock guards it.
type Session struct {
	judged   int
	cold     Turn
	previous Turn
	wasFast  bool
}

// Finding is the judgement of one turn. At most one of Hit and Lost is set.
type Finding struct {
	// Hit says that the turn came from the cache.
	Hit bool
	// Lost says that it did not, and that such turns have become more common than chance explains.
	Lost bool
	// Missed says that it showed no sign of a cache, whether or not that is usual.
	Missed bool
	// Faster says that it took under half of its cold turn's time, which may be chance.
	Faster bool
	// Watched says that the cache has hit often enough for its loss to show.
	Watched bool
}

// Judge learns what one server usually achieves. Its zero value is ready, and it is safe for concurrent use.
type Judge struct {
	mu     sync.Mutex
	counts counts
	timing timing
	// hits follows the turns that found any of their session in the cache, and wholeHits those that found the turn
	// before. Under round robin, a turn soon finds an older one on every backend.
	hits      history
	wholeHits history
	// secondSighting says that a first warm turn has hit. Some caches store only what they have seen twice.
	secondSighting bool
	distrust       int
}

type outcome int

const (
	unknown outcome = iota
	hit
	miss
)

// Judge takes a session's turn, of which the cold one is number 0. After a turn that was left out, the rest of its
// session is not judged: another model may have answered it.
func (j *Judge) Judge(session *Session, number int, turn Turn) Finding {
	j.mu.Lock()
	defer j.mu.Unlock()
	var finding Finding
	switch {
	case number != session.judged:
		return finding
	case number == 0:
		session.cold = turn
		j.timing.noteCold(turn.TTFT)
	default:
		finding = j.judgeWarm(session, turn)
	}
	session.judged++
	session.previous = turn
	finding.Watched = j.hits.established()
	return finding
}

func (j *Judge) judgeWarm(session *Session, turn Turn) Finding {
	fast := j.timing.noteWarm(session, turn.TTFT)
	got := j.outcomeOf(session, turn, fast)
	timed := turn.TTFT > 0 && session.cold.TTFT > 0
	finding := Finding{Faster: timed && turn.TTFT < session.cold.TTFT/2}
	if got == unknown {
		finding.Missed = timed && !finding.Faster
		return finding
	}
	finding.Missed = got == miss
	if session.judged == 1 {
		j.secondSighting = j.secondSighting || got == hit
		if !j.secondSighting {
			return finding
		}
	}

	// With prefill and decode apart, the count may be the decode worker's, while the prefill worker had the prompt.
	contradicted := got == miss && fast
	j.distrust = max(j.distrust-1, 0)
	if contradicted {
		j.distrust = distrustTurns
	}
	j.hits.add(got == hit)
	finding.Lost = got == miss && !contradicted && j.hits.dropped
	// A cache that waits for a third sighting is always a turn behind.
	if j.distrust == 0 && j.secondSighting {
		whole := got == hit && j.foundPrevious(session.previous, turn)
		j.wholeHits.add(whole)
		finding.Lost = finding.Lost || !whole && j.wholeHits.dropped
	}
	finding.Hit = got == hit && !finding.Lost
	return finding
}

func (j *Judge) outcomeOf(session *Session, turn Turn, fast bool) outcome {
	switch {
	case turn.CachedTokens >= 0:
		return j.counts.outcomeOf(session.cold, turn)
	case !j.counts.given() || turn.PromptTokens < 0:
		return j.timing.outcomeOf(session.cold.TTFT, turn.TTFT)
	case fast: // the server has stopped counting, and still caches
		return hit
	default: // vLLM leaves out a count of zero
		return miss
	}
}

// foundPrevious reports whether a hit took in the turn before, as far as the count or the backend's name tells.
func (j *Judge) foundPrevious(previous, turn Turn) bool {
	moved := turn.Backend != previous.Backend
	if turn.CachedTokens < 0 || previous.PromptTokens < 0 {
		return !moved
	}
	wanted, block := previous.PromptTokens-templateTail, j.counts.block()
	return turn.CachedTokens >= wanted || !moved && turn.CachedTokens >= wanted/block*block
}
