package status

import (
	"math"
	"time"
)

const (
	// confirmingDebt takes three bad requests close together, and maxDebt bounds how long a fault is held against a flow.
	confirmingDebt, maxDebt = 2.5, 5
	// creditLife is how long good requests excuse a later bad one. At a high rate, that is a window of this length.
	creditLife = 30 * time.Second
	// A spell is mended, and later over, no sooner than this after its last bad request.
	leastMended, leastOver = 10 * time.Second, time.Minute
	// Rare probes would take days to outlast a spell's gaps. These are the windows of the burn alerts.
	mostMended, mostOver = time.Hour, 6 * time.Hour
	// pagingRun is how long LLMLoadTargetDown waits after a success.
	pagingRun = 90 * time.Second
	// convincingRun is how many good requests in a row outweigh a bad one or two.
	convincingRun = 10
	// fading is the weight that the longest gap or run keeps each time that there is a new one.
	fading = 0.95
)

// spell follows one way in which requests go bad, such as failing, by a cumulative sum (CUSUM) of the bad ones over
// their allowed share. It counts requests and not seconds, so it works alike at any rate, in constant space. A spell
// ends by a longer run of good requests than it has had before, which keeps a partial fault in one steady state.
// Times are since the page started, and 0 is never.
type spell struct {
	// since and last are its first and latest bad request. bad is out of total, which ends at last.
	since, last time.Duration
	bad, total  int32
	// clean counts the good requests since last, and run the bad ones in a row, which began at runSince.
	clean, run int32
	runSince   time.Duration
	// gap and earlierRun are about the longest of those two, of late.
	gap, earlierRun float32
	debt            float32
	// confirmed says that it is no chance, and paid that the debt has since been cleared.
	confirmed, paid bool
	// seen is the latest request, and lastBad the latest bad one, even if it was within the allowed share.
	seen, lastBad time.Duration
}

// phase is how far a spell has got.
type phase int

const (
	calm phase = iota
	doubtful
	mended
	ongoing
)

func (s *spell) add(bad bool, allowed float64, now time.Duration) {
	if s.bad > 0 && s.isOver(now) {
		*s = spell{debt: min(s.debt, 0), seen: s.seen, lastBad: s.lastBad}
	}
	if s.debt < 0 {
		s.debt *= float32(math.Exp(-float64(now-s.seen) / float64(creditLife)))
	}
	s.debt -= float32(allowed)
	s.seen = now
	if bad {
		s.addBad(now)
		return
	}
	if s.run > 0 && s.bad > 0 {
		s.earlierRun = min(max(float32(s.run), fading*s.earlierRun), convincingRun)
	}
	s.run, s.clean = 0, min(s.clean+1, math.MaxInt32/2)
	s.paid = s.paid || s.debt <= 0
}

func (s *spell) addBad(now time.Duration) {
	if s.run++; s.run == 1 {
		s.runSince = now
	}
	s.lastBad, s.debt = now, min(s.debt+1, maxDebt)
	if s.debt <= 0 || s.confirmed && s.paid && s.debt < confirmingDebt {
		return
	}
	if s.bad == 0 {
		s.since, s.bad, s.total, s.clean = s.runSince, s.run-1, s.run-1, 0
	}
	s.gap = max(float32(s.clean), fading*s.gap)
	s.bad, s.total = s.bad+1, s.total+s.clean+1
	s.last, s.clean, s.paid = now, 0, false
	if s.total > math.MaxInt32/4 {
		s.bad, s.total, s.run = s.bad/2, s.total/2, s.run/2
	}
	// A stray request or two, long before a run of them, were not the start of this fault.
	if s.run == 3 && s.bad <= s.run+2 && s.gap > convincingRun {
		s.since, s.bad, s.total, s.gap, s.earlierRun = s.runSince, s.run, s.run, 0, 0
	}
	s.confirmed = s.confirmed || s.debt >= confirmingDebt || s.isLongRun(now)
}

// isLongRun is the rule of LLMLoadTargetDown, which is all that rare probes can show.
func (s *spell) isLongRun(now time.Duration) bool { return s.run >= 2 && now-s.runSince >= time.Minute }

// isTotal reports whether every request is bad now, and not just a few in a row of a partial fault.
func (s *spell) isTotal(now time.Duration) bool {
	standsOut := s.earlierRun == 0 || float32(s.run) > 3*s.earlierRun && now-s.runSince >= leastMended
	wouldPage := s.isLongRun(now) && (s.earlierRun == 0 || now-s.runSince >= pagingRun)
	return s.confirmed && s.run >= 3 && standsOut || wouldPage
}

func (s *spell) hasBeenGoodFor(length, now time.Duration) bool {
	return s.clean >= convincingRun && now-s.last >= length
}

func (s *spell) isOver(now time.Duration) bool {
	if s.hasBeenGoodFor(mostOver, now) {
		return true
	}
	if !s.confirmed {
		return s.paid
	}
	return now-s.last >= leastOver && (s.paid || float32(s.clean) >= 3+8*s.gap)
}

func (s *spell) phase(now time.Duration) phase {
	outlastsGaps := s.paid || float32(s.clean) > 4*s.gap || s.hasBeenGoodFor(mostMended, now)
	switch {
	case s.bad == 0 || s.isOver(now):
		return calm
	case s.confirmed && outlastsGaps && now-s.last >= leastMended:
		return mended
	case s.confirmed:
		return ongoing
	case s.debt < 0.5 || s.clean > 0 && now-s.last >= mostMended || s.clean >= convincingRun && outlastsGaps:
		return calm
	default:
		return doubtful
	}
}

// tally counts from the spell's start up to now.
func (s *spell) tally() tally { return tally{Some: int(s.bad), Total: int(s.total + s.clean)} }
