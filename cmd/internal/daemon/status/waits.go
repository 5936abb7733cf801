package status

import (
	"fmt"
	"time"
)

// leastWait is how long an open request must have waited to be worth a word.
const leastWait = 5 * time.Second

// wait is the flow's open requests that have passed some time, by one measure.
type wait struct {
	count  int
	oldest time.Duration
	// total says that no request has ended in that time either.
	total bool
}

// waitsOver counts by TTFT the requests with no output, and by duration those that the flow is answering too.
func (e examination) waitsOver(m measure, length time.Duration) (w wait) {
	length = max(length, leastWait)
	w.count, w.oldest = e.sender.open.sentBefore(e.now-length, func(r openRequest) bool {
		return r.answerer == nil && !e.Backend || r.answerer == e.pulse && m == duration
	})
	w.total = w.count > 0 && e.now-max(e.pulse.lastSuccess, e.pulse.failed.seen) > length
	return w
}

// outweighs reports whether the waits would be more than chance, if they were added to a spell.
func (w wait) outweighs(s *spell) bool {
	return w.total || w.count > 0 && float32(w.count)+s.debt >= confirmingDebt
}

// ofOpenRequests judges the requests that have not ended, since a hung server ends none.
// If the flow is stuck, its earlier replies are no news.
func (e examination) ofOpenRequests() (symptoms []symptom, stuck bool) {
	p := e.sender
	// A request in warm-up, or one that wakes a server, is under no limit, and its outputs go untold.
	if warm := p.lastSuccess >= p.expectedSince && !p.untimed; !warm {
		if w := e.waitsOver(ttft, max(leastRecent, 4*p.longestReply)); w.total {
			return []symptom{e.ofWait(w, ttft)}, true
		}
		return nil, false
	}
	for _, a := range e.pulse.slos {
		if missed, w := e.ofLimits(a); w.count > 0 {
			symptoms, stuck = append(symptoms, missed), stuck || w.total
		}
	}
	for _, m := range []measure{ttft, duration} {
		if w := e.waitsOver(m, 4*e.pulse.longestReply); w.outweighs(&e.pulse.failed) && !e.isKnownSlow() {
			waiting := e.ofWait(w, m)
			waiting.implied = symptoms != nil
			return append(symptoms, waiting), stuck || w.total
		}
	}
	return symptoms, stuck
}

func (e examination) ofWait(w wait, m measure) symptom {
	s := symptom{health: hanging, state: "slow to finish", since: w.oldest}
	s.detail = fmt.Sprintf("%s open for up to %s", sayCount(w.count, "request"), sayWait(e.now-w.oldest))
	if m == ttft {
		s.state, s.detail = "not answering", s.detail+" with no output"
	}
	if m == ttft && !w.total {
		s.state += " some requests"
	}
	return s
}

// ofLimits finds the open requests that have missed an SLO already, if there are enough to tell.
func (e examination) ofLimits(a *attainment) (symptom, wait) {
	for _, m := range []measure{ttft, duration} {
		limit := m.limitIn(a.slo)
		w := e.waitsOver(m, max(limit, a.expected(m, e.now)))
		if limit == 0 || !w.outweighs(&a.spell) {
			continue
		}
		s := e.ofWait(w, m)
		s.health, s.slo, s.origin, s.stillOpen = missingSLO, a.slo.Name, "slo "+a.slo.Name, true
		s.detail += fmt.Sprintf("; %v limit %s", m, sayLatency(limit.Seconds()))
		s.over[e.shownAs(m)] = (e.now - w.oldest).Seconds()
		return s, w
	}
	return symptom{}, wait{}
}

// expected is how long a request may take with no news in it. Where replies are known to be slow, they say more.
func (a *attainment) expected(m measure, now time.Duration) time.Duration {
	if a.phase(now) != ongoing {
		return 0
	}
	return time.Duration(3 * float64(a.over[m].seconds) * float64(time.Second))
}

// isKnownSlow reports whether slow replies explain a wait, for now.
func (e examination) isKnownSlow() bool {
	for _, a := range e.pulse.slos {
		if a.slow > 0 && a.phase(e.now) == ongoing && e.isRecent(a.last) {
			return true
		}
	}
	return false
}
