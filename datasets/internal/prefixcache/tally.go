package prefixcache

import "math"

// tally counts turns, and the hits among them.
type tally struct {
	hits  float64
	turns float64
}

func tallyOf(turns []bool) (t tally) {
	for _, hit := range turns {
		t = t.with(hit)
	}
	return t
}

func (t tally) with(hit bool) tally {
	t.turns++
	if hit {
		t.hits++
	}
	return t
}

func (t tally) plus(other tally) tally {
	return tally{hits: t.hits + other.hits, turns: t.turns + other.turns}
}

func (t tally) minus(other tally) tally {
	return tally{hits: t.hits - other.hits, turns: t.turns - other.turns}
}

func (t tally) rate() float64 { return t.hits / t.turns }

// logLikelihood is that of these turns, if each hits with the given chance.
func (t tally) logLikelihood(chance float64) (sum float64) {
	if t.hits > 0 {
		sum += t.hits * math.Log(chance)
	}
	if misses := t.turns - t.hits; misses > 0 {
		sum += misses * math.Log(1-chance)
	}
	return sum
}
