// Package fingerprint knows a model by the log-probabilities of one early token, for each of a few fixed prompts.
package fingerprint

import (
	"maps"
	"math"
	"slices"
)

// Prompts have many fair first words, so that small changes show. Their ends lean on their starts, so
// that positions matter. A change to them needs a new version.
var Prompts = [...]string{
	"Ana has a kite, Bo has a drum and Cy has a map. Who of the three is happiest, and why?",
	"Name one thing that is neither red, round, sweet nor heavy.",
	"Finish this: the lighthouse keeper climbed the stairs at dusk and found",
	"Pick a number from 3, 17, 42, 58 and 91, or any word you like better.",
	"A fox, a baker and a judge share a boat. Give the tale a title.",
	"Is tea better than rain? Answer as a poet would.",
}

// Sample has the log-probability of each of the likeliest tokens.
type Sample map[string]float64

const (
	compared = 5
	// Tokens below floor are too unlikely for their figures to be steady.
	floor = -20
	// leastLimit is above the noise of batching in 16-bit arithmetic, and below the effect of 4-bit weights.
	leastLimit = 0.1
	// An idle server repeats itself, so noise under repeating says nothing of a busy one. There, another split of the
	// prompt between cache and batch rounds differently: by up to 0.12 with 8-bit weights. idleLimit is above that.
	repeating, idleLimit = 0.01, 0.2
	// noiseFactor is how many times the usual distance a sample may be from the reference.
	noiseFactor = 4
	// SamplesEach prompt make a reference.
	SamplesEach = 8
)

// distanceTo is the mean shift of the sample's top tokens in other.
// One that other lacks is at most as likely as its last.
func (s Sample) distanceTo(other Sample) (distance float64) {
	top, last := s.top(), slices.Min(slices.Collect(maps.Values(other)))
	for _, token := range top {
		theirs, found := other[token]
		if !found {
			theirs = min(last, s[token])
		}
		distance += math.Abs(max(s[token], floor)-max(theirs, floor)) / float64(len(top))
	}
	return distance
}

// distance is the same both ways.
func distance(a, b Sample) float64 { return (a.distanceTo(b) + b.distanceTo(a)) / 2 }
