package prefixcache

import (
	"math"
	"slices"
)

const (
	// window is how far back a drop is looked for, and memory how many turns before that set the usual rate.
	window = 256
	memory = 2048
	// leastHits are the fewest from which a drop can be told.
	leastHits = 4
	// tolerance is the share of the usual rate that is still healthy, which leaves room for evictions.
	tolerance = 0.9
	// recoveryEvidence is the log-likelihood ratio that ends a drop.
	recoveryEvidence = 8
)

// history finds a drop in a rate of hits, by a likelihood-ratio test of each recent turn as the point of change.
// Nothing is learnt during a drop, so it never becomes the usual rate.
type history struct {
	// usual has the turns before recent or, during a drop, all those before it.
	usual  tally
	recent []bool
	// seen counts the turns outside drops.
	seen int

	dropped bool
	// since has the turns of the drop, and recovery is a CUSUM of the evidence that it is over.
	since    tally
	recovery float64
}

func (h *history) established() bool { return h.usual.plus(tallyOf(h.recent)).hits >= leastHits }

// add starts at the first hit, since the time before a cache was turned on says nothing of it.
func (h *history) add(hit bool) {
	switch {
	case h.dropped:
		h.lookForRecovery(hit)
	case hit || h.seen > 0:
		h.remember(hit)
		if !hit {
			h.lookForDrop()
		}
	}
}

func (h *history) remember(hit bool) {
	h.seen++
	if len(h.recent) == window {
		h.usual = h.usual.with(h.recent[0])
		h.recent = append(h.recent[:0], h.recent[1:]...)
	}
	h.recent = append(h.recent, hit)
	if h.usual.turns > memory {
		h.usual = tally{hits: h.usual.hits / 2, turns: h.usual.turns / 2}
	}
}

// threshold grows with the number of tests made, so that false alarms do not grow with the rate or the uptime.
func (h *history) threshold() float64 {
	tests := math.Log(float64(h.seen))
	return min(4+2*tests, 9+tests)
}

func (h *history) lookForDrop() {
	all := h.usual.plus(tallyOf(h.recent))
	var after, likeliest tally
	most := h.threshold()
	for i, hit := range slices.Backward(h.recent) {
		after = after.with(hit)
		if i > 0 && !h.recent[i-1] { // a drop is likeliest to start just after a hit
			continue
		}
		if evidence := evidenceOfDrop(all.minus(after), after); evidence > most {
			most, likeliest = evidence, after
		}
	}
	if likeliest.turns == 0 {
		return
	}
	h.dropped = true
	h.usual = all.minus(likeliest)
	h.since = likeliest
	h.seen -= int(likeliest.turns)
	h.recent = h.recent[:0]
	h.recovery = 0
}

func (h *history) lookForRecovery(hit bool) {
	healthy := tolerance * h.usual.rate()
	low := max(h.since.rate(), healthy/50) // or a single hit would be proof
	turn := tally{}.with(hit)
	h.recovery = max(0, h.recovery+turn.logLikelihood(healthy)-turn.logLikelihood(low))
	h.since = h.since.with(hit)
	wasChance := evidenceOfDrop(h.usual, h.since) < h.threshold()/2
	h.dropped = h.recovery < recoveryEvidence && !wasChance
}

// evidenceOfDrop is the lesser of two log-likelihood ratios: that the rates differ, and that the later one is below
// what is tolerated.
func evidenceOfDrop(before, after tally) float64 {
	if before.hits < leastHits || after.rate() >= tolerance*before.rate() {
		return 0
	}
	both, own := before.plus(after), after.logLikelihood(after.rate())
	differ := before.logLikelihood(before.rate()) + own - both.logLikelihood(both.rate())
	return min(differ, own-after.logLikelihood(tolerance*before.rate()))
}
