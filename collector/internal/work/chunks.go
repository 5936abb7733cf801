package work

import (
	"slices"

	"github.com/llmload/llmload/internal/catalog"
)

func (r *Reply) speculative() bool { return r.Load != nil && r.Load.Speculative }

// Chunked says that each gap holds many steps, as under a stream interval, so that few gaps are free of prefills.
func (r *Reply) Chunked() bool {
	return catalog.Chunked(len(r.Gaps), float64(len(r.Gaps))/r.OutputsPerToken)
}

// interval estimates the tokens in a full chunk. No reply says it, since its last chunk holds only what is left.
type interval struct{ latest []float64 }

// update takes one reply's mean time for a full chunk, over its time for a token. Others' prefills push that either
// way, so it returns the median of the latest, or 0 until there are enough.
func (i *interval) update(ratio float64) (tokens float64) {
	const memory, least = 63, 15
	i.latest = append(i.latest[max(0, len(i.latest)-memory+1):], ratio)
	if len(i.latest) < least {
		return 0
	}
	return slices.Sorted(slices.Values(i.latest))[len(i.latest)/2]
}

// addChunks takes the step from the quickest full chunk of the last few replies, which most likely held no prefill.
func (m *Meter) addChunks(r *Reply) {
	gaps := spread(r.Gaps)
	if len(gaps) < 2 {
		return
	}
	full := gaps[:len(gaps)-1]
	perToken := sum(gaps) / float64(len(gaps)) * r.OutputsPerToken
	m.gap = sum(full) / float64(len(full))
	tokens := m.interval.update(m.gap / perToken)
	if tokens == 0 {
		return
	}
	step := slices.Min(full) / tokens

	// An unknown server's chunks may be of any size, and under speculation nothing says how many steps one took.
	// Only the time for a token is then known.
	var s sample
	switch {
	case r.Load == nil:
		s = sample{Cell: Cell{catalog.MeasureBlindStep, "1"}, x: 1, y: perToken}
	case r.speculative():
		s = loadedSample(catalog.MeasureBlindStep, r.Load, perToken)
	default:
		s = loadedSample(catalog.MeasureChunkedStep, r.Load, step)
	}
	m.step = s.y
	if r.Load == nil || r.readDuring() && (r.Load.Waiting == 0 || m.batch.isCapped(r.Load)) {
		best, full := m.chunks.add(s)
		m.step = best.y
		if full {
			m.countStep(best)
		}
	}
	m.noteInterrupted(max(0, 1-m.step/perToken))
}

// addAcceptance counts the steps that a token takes. A server that does not speculate takes one, and is counted
// too, so that a rollout which loses its draft model is seen.
func (m *Meter) addAcceptance(r *Reply) {
	if r.Load == nil || r.speculative() && r.Chunked() {
		return
	}
	s := sample{Cell: Cell{catalog.MeasureAcceptance, allSizes}, x: 1, y: 1}
	if r.speculative() {
		s.y = r.OutputsPerToken
	}
	m.count(s)
}
