package fingerprint

import "slices"

// identicalLimit is above the rounding of a repeated request, and far below what any trained adapter moves.
const identicalLimit = 0.001

// Likeness says how near a reply is to those of another model.
type Likeness int

// The likenesses. Near is within the noise of batching, which may hide that the two are the same.
const (
	NotCompared Likeness = iota
	Identical
	Near
	Unlike
)

// remember keeps the latest replies to each prompt. Judge.mu must be held.
func (j *Judge) remember(prompt int, reply Reply) {
	if len(j.latest[prompt]) == SamplesEach {
		j.latest[prompt] = slices.Delete(j.latest[prompt], 0, 1)
	}
	j.latest[prompt] = append(j.latest[prompt], reply)
}

// Likeness sets another model's reply against the nearest of the latest that the judge has had to that prompt.
func (j *Judge) Likeness(prompt int, positions []map[string]float64) Likeness {
	j.mu.Lock()
	defer j.mu.Unlock()
	var distances []float64
	for _, own := range j.latest[prompt] {
		at := tellingPosition([]Reply{own})
		// All models may agree on a token that is certain.
		if at < len(positions) && hasChoice(own.Positions[at]) {
			distances = append(distances, distance(own.Positions[at], positions[at]))
		}
	}
	switch {
	case len(distances) == 0:
		return NotCompared
	case slices.Min(distances) <= identicalLimit:
		return Identical
	case slices.Min(distances) <= leastLimit:
		return Near
	}
	return Unlike
}
