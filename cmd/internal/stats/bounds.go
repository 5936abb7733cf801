package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// MissesAllowed is the most of so many requests that may miss. The small term keeps 1 - 0.9 from allowing 9 of 100.
func MissesAllowed(objective float64, requests int) int {
	return int(math.Floor((1-objective)*float64(requests) + 1e-7))
}

// sloDoubt is the chance left that a server just short of the objective is said to have met it.
const sloDoubt = 0.01

// SamplesNeeded is the least n for which a server at exactly the objective has so few misses in n
// requests with a chance of sloDoubt at most. It is MLPerf's early-stopping bound.
func SamplesNeeded(objective float64, misses int) int {
	shown := func(met int) bool {
		return mathext.RegIncBeta(float64(met), float64(misses+1), objective) <= sloDoubt
	}
	low, high := 0, 1
	for !shown(high) && high < math.MaxInt/4 {
		low, high = high, 2*high
	}
	for high-low > 1 {
		if middle := (low + high) / 2; shown(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high + misses
}

// StudentQuantile is the value that Student's t passes, in either direction, with the chance doubt.
func StudentQuantile(doubt, freedom float64) float64 {
	const nearlyNormal = 1e4
	if !(freedom < nearlyNormal) {
		freedom = nearlyNormal
	}
	freedom = max(freedom, 1)
	x := mathext.InvRegIncBeta(freedom/2, 0.5, doubt)
	return math.Sqrt(freedom * (1 - x) / x)
}

// Wilson returns how far Wilson's interval reaches below and above a share.
func Wilson(part, whole int, z float64) (below, above float64) {
	p, n := float64(part)/float64(whole), float64(whole)
	centre := (p + z*z/(2*n)) / (1 + z*z/n)
	reach := z / (1 + z*z/n) * math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return p - (centre - reach), centre + reach - p
}
