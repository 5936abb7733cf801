package loadgen

import (
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen/config"
)

// Judgement is how one request fared against an SLO.
type Judgement struct {
	// Judged is false for a request that says nothing of whether the server keeps to the limits.
	Judged, Met bool
	// Excused is a request that passed a limit, perhaps only because llmload was kept waiting.
	Excused bool
	// The rest say which limits a Success missed.
	MissedTTFT, MissedTPOT, MissedE2E bool
}

// Against says whether r was strictly below every limit. A failure misses. These are not judged:
// incomplete requests, trouble with the account, and successes that are untimed, were filtered, are
// excused, or lack the TPOT that would decide. With no limit, every success meets the SLO, timed or not.
func (r *Result) Against(s config.SLO) Judgement {
	switch {
	case r.Confirming: // it was sent because of a failure, and so is no fair sample
		return Judgement{}
	case r.Outcome == Failure:
		return Judgement{Judged: r.Class != ClassAuth}
	case r.Outcome == Success && !s.HasLimits():
		return Judgement{Judged: true, Met: true}
	case r.Outcome == Incomplete || r.Untimed || slices.Contains(r.Remarks, RemarkFiltered):
		return Judgement{}
	}
	// A limit that was passed by no more than llmload's own pauses may have been kept.
	var j Judgement
	over := func(measured, lost, limit time.Duration) bool {
		j.Excused = j.Excused || limit > 0 && measured >= limit
		return limit > 0 && measured-lost >= limit
	}
	ttft, lostByTTFT := r.TTFT, r.LostByTTFT
	if ttft == 0 {
		// A stream that came as one body showed its user nothing until the end.
		ttft, lostByTTFT = r.Duration, r.Lost
	}
	j.MissedTTFT = over(ttft, lostByTTFT, s.TTFT)
	j.MissedTPOT = over(r.TPOT, (r.Lost-lostByTTFT)/time.Duration(max(1, r.Outputs-1)), s.TPOT)
	j.MissedE2E = over(r.Duration, r.Lost, s.E2E)
	missed := j.MissedTTFT || j.MissedTPOT || j.MissedE2E
	j.Excused = j.Excused && !missed
	j.Met = !missed && !j.Excused && !r.doubtsTPOT(s)
	j.Judged = missed || j.Met
	return j
}

// doubtsTPOT reports whether r has no TPOT, and nothing else to show that it kept to the limit.
func (r *Result) doubtsTPOT(s config.SLO) bool {
	switch {
	case s.TPOT == 0 || r.TPOT > 0:
		return false
	case r.OutputTokens < 2:
		return s.TTFT == 0 && s.E2E == 0
	}
	// No token can have taken longer, on average, than its share of the whole request.
	share := r.NormalizedTPOT()
	return share == 0 || share >= s.TPOT
}
