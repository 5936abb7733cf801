package work

import (
	"math"
	"slices"
)

const (
	// together is the longest gap, in seconds, between outputs that came in one piece.
	together = 200e-6
	// A step is the mean of the gaps within nearby of it, if there are minAlike.
	nearby, minAlike = 0.12, 4
	// heldUp is how many steps long a gap must be to count as holding a prefill.
	heldUp = 1.4
)

// rhythm is what a run of gaps says of the engine.
type rhythm struct {
	// step is the time of a decode step with no prefill in it, or 0 if the gaps do not show one.
	step float64
	// interrupted is the share of the time that went to anything else.
	interrupted float64
	// shortest says that no gap was clearly shorter than the step.
	shortest bool
}

// rhythmOf finds the shortest length that many gaps share. Longer gaps hold other requests' prefills.
func rhythmOf(gaps []float64) rhythm {
	sorted := spread(gaps)
	slices.Sort(sorted)
	if len(sorted) < 2*minAlike {
		return rhythm{}
	}
	step, from, to := sorted[len(sorted)/8], 0, 0
	for range 3 {
		from, _ = slices.BinarySearch(sorted, step*(1-nearby))
		to, _ = slices.BinarySearch(sorted, step*(1+nearby))
		step = sum(sorted[from:to]) / float64(max(1, to-from))
	}
	if to-from < minAlike {
		return rhythm{}
	}
	long, _ := slices.BinarySearch(sorted, heldUp*step)
	return rhythm{
		step:        step,
		interrupted: math.Max(0, sum(sorted[long:])-step*float64(len(sorted)-long)) / sum(sorted),
		shortest:    from == 0,
	}
}

// spread shares each gap among the outputs that it brought, which undoes a proxy's merging.
func spread(gaps []float64) []float64 {
	even := make([]float64, 0, len(gaps))
	for i := 0; i < len(gaps); {
		end := i + 1
		for end < len(gaps) && gaps[end] < together {
			end++
		}
		if each := sum(gaps[i:end]) / float64(end-i); gaps[i] >= together {
			even = append(even, slices.Repeat([]float64{each}, end-i)...)
		}
		i = end
	}
	return even
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
