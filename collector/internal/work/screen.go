package work

import (
	"cmp"
	"slices"
)

// screen keeps out samples that met someone else's work, which only ever makes them longer.
// A lasting rise passes once it has filled three quarters of the memory.
type screen struct {
	latest []float64
	// usual is their lower quartile.
	usual float64
}

func (s *screen) passes(value, factor float64) bool {
	const memory, least = 16, 3
	s.latest = append(s.latest[max(0, len(s.latest)-memory+1):], value)
	sorted := slices.Sorted(slices.Values(s.latest))
	s.usual = sorted[len(sorted)/4]
	return len(sorted) >= least && value <= factor*s.usual
}

// lowest picks the best of every four samples: the one that most likely waited for nobody.
type lowest struct {
	best  sample
	score float64
	seen  int
}

func (l *lowest) add(s sample, score float64) (best sample, picked bool) {
	const group = 4
	if l.seen == 0 || score < l.score {
		l.best, l.score = s, score
	}
	l.seen = (l.seen + 1) % group
	return l.best, l.seen == 0
}

// slidingLowest gives the quickest of the last twelve samples. Unlike lowest it gives one for each that it takes,
// so the rules can keep to their short window.
type slidingLowest struct{ latest []sample }

func (l *slidingLowest) add(s sample) (best sample, full bool) {
	const memory = 12
	l.latest = append(l.latest[max(0, len(l.latest)-memory+1):], s)
	best = slices.MinFunc(l.latest, func(a, b sample) int { return cmp.Compare(a.y, b.y) })
	return best, len(l.latest) == memory
}
