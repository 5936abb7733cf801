package prefixcache

import "time"

const (
	// A session with a fast turn gains a point and any other loses one, so chance seldom reaches provenScore.
	provenScore = 5
	// A turn that takes queuedFactor times as long as a cold one can has mostly waited.
	queuedFactor = 3
)

// timing tells hits from misses by TTFT, once that has been seen to work on this server.
type timing struct {
	// colds are the TTFTs of the latest cold turns, newest first.
	colds [32]time.Duration
	score int
	// prefill is the quickest of them at the latest fast turn. It is zero until the score has been reached.
	prefill time.Duration
}

func (t *timing) noteCold(ttft time.Duration) {
	if ttft > 0 {
		copy(t.colds[1:], t.colds[:])
		t.colds[0] = ttft
		t.score = max(t.score-1, 0)
	}
}

// noteWarm reports whether a turn was fast: under half of its own cold turn, and of every other of late.
// One cold turn alone may have been slow by chance.
func (t *timing) noteWarm(session *Session, ttft time.Duration) (fast bool) {
	quickest, slowest := session.cold.TTFT, session.cold.TTFT
	for _, cold := range t.colds {
		if cold > 0 {
			quickest, slowest = min(quickest, cold), max(slowest, cold)
		}
	}
	if ttft == 0 || t.colds[1] == 0 || ttft >= quickest/2 {
		return false
	}
	// Until many cold turns are known, the gain must also be larger than their own spread.
	beyondNoise := t.colds[len(t.colds)/2] > 0 || float64(quickest)/float64(ttft) > float64(slowest)/float64(quickest)
	if beyondNoise && !session.wasFast {
		session.wasFast = true
		t.score = min(t.score+2, provenScore)
	}
	if t.score == provenScore || t.prefill > 0 {
		t.prefill = quickest
	}
	return true
}

func (t *timing) outcomeOf(cold, warm time.Duration) outcome {
	switch {
	case t.prefill == 0 || cold == 0 || warm == 0:
		return unknown
	case warm < cold/2:
		return hit
	case max(cold, warm) > queuedFactor*t.prefill:
		return unknown
	case warm > cold*3/4:
		return miss
	default:
		return unknown
	}
}
