// Package fingerprint knows a model by the log-probabilities of its first token, for a few fixed prompts.
package fingerprint

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
)

// Prompts have many fair first words, so that small changes show. Their ends lean on their starts, so
// that positions matter. A change to them needs a new Version.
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
	// leastLimit is above the noise of batching in 16-bit arithmetic, and below the effect of 4-bit weights.
	leastLimit = 0.1
	// noiseFactor is how many times the usual distance a sample may be from the reference.
	noiseFactor = 4
	// SamplesEach prompt make a reference.
	SamplesEach = 8
)

// distanceTo is the mean shift of the sample's top tokens in other. One that other lacks is at most as likely as its last.
func (s Sample) distanceTo(other Sample) (distance float64) {
	// Tokens beyond this are too unlikely for their figures to be steady.
	const floor = -20
	top := slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Or(cmp.Compare(s[b], s[a]), cmp.Compare(a, b)) })
	top, last := top[:min(len(top), compared)], slices.Min(slices.Collect(maps.Values(other)))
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

// Judge holds the samples of one model against a reference, which it learns first if it has none.
// It is safe for concurrent use.
type Judge struct {
	mu        sync.Mutex
	reference *Reference
	learning  [len(Prompts)][]vote
}

type vote struct {
	replica string
	Sample
}

// NewJudge takes a reference, or nil.
func NewJudge(reference *Reference) *Judge { return &Judge{reference: reference} }

// Reference is nil while it is being learnt.
func (j *Judge) Reference() *Reference {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.reference
}

// Shift is a sample's distance from the reference, and limit the most that noise explains, or 0 while learning.
func (j *Judge) Shift(prompt int, replica string, sample Sample) (shift, limit float64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.reference != nil {
		return distance(j.reference.Prompts[prompt].Logprobs, sample), max(leastLimit, noiseFactor*j.reference.Noise)
	}
	if len(j.learning[prompt]) < SamplesEach {
		j.learning[prompt] = append(j.learning[prompt], vote{replica, sample})
	}
	if !slices.ContainsFunc(j.learning[:], func(votes []vote) bool { return len(votes) < SamplesEach }) {
		j.learn()
	}
	return 0, 0
}

func (j *Judge) learn() {
	j.reference = &Reference{Version: Version}
	var noises []float64
	for i, votes := range j.learning {
		centre := central(votes)
		var distances []float64
		for _, v := range votes {
			distances = append(distances, distance(centre, v.Sample))
		}
		// The nearer half may be all that comes from replicas like the centre's.
		slices.Sort(distances)
		noises = append(noises, distances[len(distances)/2-1])
		j.reference.Prompts = append(j.reference.Prompts, Entry{Prompts[i], centre})
	}
	slices.Sort(noises)
	j.reference.Noise, j.learning = noises[len(noises)/2], [len(Prompts)][]vote{}
}

// central is the sample nearest to the others. Each replica has one vote, however many samples it gave,
// and the first by name a little more, so that a tie goes the same way for every prompt.
func central(votes []vote) Sample {
	const tieBreak = 1.5
	given := make(map[string]float64)
	for _, v := range votes {
		given[v.replica]++
	}
	given[slices.Min(slices.Collect(maps.Keys(given)))] /= tieBreak
	total := func(from vote) (sum float64) {
		for _, v := range votes {
			sum += distance(from.Sample, v.Sample) / given[v.replica]
		}
		return sum
	}
	return slices.MinFunc(votes, func(a, b vote) int { return cmp.Compare(total(a), total(b)) }).Sample
}
