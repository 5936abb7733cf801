package evidence

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen"
)

// measure is a way in which a request can be slow.
type measure int

const (
	// byWait is the TTFT, or the duration of a reply that has none.
	byWait measure = iota
	byTPOT
	byDuration
	measures
)

// timing has a figure for each measure, or 0.
type timing [measures]time.Duration

// A figure stands out at standOutRatio times the normal one, if it is also leastExcess above it.
// A long duration may only be a long reply, so that takes a limit.
const standOutRatio = 2

var leastExcess = map[measure]time.Duration{byWait: 50 * time.Millisecond, byTPOT: 5 * time.Millisecond}

// speed is all that is judged of a request's times.
type speed struct {
	// own leaves out the time in which llmload may not have run. That may be too much, so it can clear a request of
	// being slow, but only measured says what is normal.
	measured, own timing
	// missed has the strictest limit that each figure passed.
	missed   timing
	streamed bool
}

func speedOf(flow *loadgen.Flow, r *loadgen.Result) speed {
	s := speed{measured: timing{cmp.Or(r.TTFT, r.Duration), r.TPOT, r.Duration}, streamed: r.TTFT > 0}
	lost := timing{r.Lost, (r.Lost - r.LostByTTFT) / time.Duration(max(1, r.Outputs-1)), r.Lost}
	if s.streamed {
		lost[byWait] = r.LostByTTFT
	}
	for by := range measures {
		if s.measured[by] > 0 {
			s.own[by] = max(1, s.measured[by]-lost[by])
		}
	}
	for _, slo := range flow.SLOs {
		judgement, limits := r.Against(slo), timing{slo.TTFT, slo.TPOT, slo.E2E}
		for by, missed := range [measures]bool{judgement.MissedTTFT, judgement.MissedTPOT, judgement.MissedE2E} {
			if missed {
				s.missed[by] = min(limits[by], cmp.Or(s.missed[by], limits[by]))
			}
		}
	}
	return s
}

func (t timing) exceedsBy(by measure, normal timing) bool {
	least, compared := leastExcess[by]
	return compared && normal[by] > 0 && t[by] >= standOutRatio*normal[by] && t[by]-normal[by] >= least
}

func (t timing) exceeds(normal timing) bool {
	return t.exceedsBy(byWait, normal) || t.exceedsBy(byTPOT, normal)
}

// excessBy is how many times the normal figure, or else its limit, the request took. It is 0 unless that stands out.
func (s *speed) excessBy(by measure, normal timing) float64 {
	if !s.own.exceedsBy(by, normal) && s.missed[by] == 0 {
		return 0
	}
	return float64(s.own[by]) / float64(cmp.Or(normal[by], s.missed[by]))
}

// worstExcess is 0 for a request that does not stand out.
func (s *speed) worstExcess(normal timing) float64 {
	return max(s.excessBy(byWait, normal), s.excessBy(byTPOT, normal), s.excessBy(byDuration, normal))
}

// distance is the larger log-ratio, of the waits or of the TPOTs, whichever its sign.
func (t timing) distance(other timing) (distance float64) {
	for _, by := range []measure{byWait, byTPOT} {
		if t[by] > 0 && other[by] > 0 {
			distance = max(distance, math.Abs(math.Log(float64(t[by])/float64(other[by]))))
		}
	}
	return distance
}

// recentTimings is how many requests make a flow's median.
const recentTimings = 15

// recent has a flow's latest timings.
type recent struct {
	timings [recentTimings]timing
	count   int
}

func (r *recent) add(t timing) {
	r.timings[r.count%recentTimings] = t
	r.count++
}

// marks has the lower of two medians, so that of a flow's first two requests the slower is the odd one.
func (r *recent) marks() (median, secondQuickest timing) {
	for _, by := range []measure{byWait, byTPOT} {
		figures := make([]time.Duration, 0, recentTimings)
		for _, t := range r.timings {
			if t[by] > 0 {
				figures = append(figures, t[by])
			}
		}
		if slices.Sort(figures); len(figures) > 0 {
			median[by], secondQuickest[by] = figures[(len(figures)-1)/2], figures[min(1, len(figures)-1)]
		}
	}
	return median, secondQuickest
}
