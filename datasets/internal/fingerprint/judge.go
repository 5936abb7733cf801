package fingerprint

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
)

const (
	// A token at least this likely, such as the one that opens the reasoning, says little of the model.
	certain  = 0.99
	maxNames = 16
)

// Reply is what a server gave for one of the Prompts.
type Reply struct {
	// Positions has a Sample for each of the first tokens, or none.
	Positions []map[string]float64
	Capped    bool
	// Model is who the reply says it is from.
	Replica, Model string
}

// Verdict says whether a reply is the known model's.
type Verdict int

// The verdicts. Unknown is for a reply that can't be compared, and for those that a model is learnt from.
const (
	Unknown Verdict = iota
	Same
	Changed
)

// Judge holds the replies of one model against a reference, which it learns first if it has none.
// It is safe for concurrent use.
type Judge struct {
	mu        sync.Mutex
	reference *Reference
	learning  [len(Prompts)][]Reply
	latest    [len(Prompts)][]Reply
	// names are those under which log-probabilities have come.
	names []string
}

// NewJudge takes a reference, or nil.
func NewJudge(reference *Reference) *Judge { return &Judge{reference: reference} }

// Reference is nil while it is being learnt.
func (j *Judge) Reference() *Reference {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.reference
}

// Judge takes the reply to the prompt at that place in Prompts.
func (j *Judge) Judge(prompt int, reply Reply) Verdict {
	j.mu.Lock()
	defer j.mu.Unlock()
	stranger := reply.Model != "" && len(j.names) < maxNames && !slices.Contains(j.names, reply.Model)
	if len(reply.Positions) == 0 {
		if stranger && len(j.names) > 0 { // as when a gateway falls back to a hosted spare
			return Changed
		}
		return Unknown
	}
	if stranger {
		j.names = append(j.names, reply.Model)
	}
	j.remember(prompt, reply)
	if j.reference == nil {
		j.study(prompt, reply)
		return Unknown
	}
	known := j.reference.Prompts[prompt]
	switch {
	case known.Position >= len(reply.Positions) && reply.Capped:
		return Unknown
	case known.Position >= len(reply.Positions):
		return Changed
	case distance(known.Logprobs, reply.Positions[known.Position]) > j.reference.limit():
		return Changed
	}
	return Same
}

func (j *Judge) study(prompt int, reply Reply) {
	if len(j.learning[prompt]) < SamplesEach {
		j.learning[prompt] = append(j.learning[prompt], reply)
	}
	if !slices.ContainsFunc(j.learning[:], func(replies []Reply) bool { return len(replies) < SamplesEach }) {
		j.learn()
	}
}

type vote struct {
	replica string
	Sample
}

func (j *Judge) learn() {
	j.reference = &Reference{Version: firstTokenVersion}
	var noises []float64
	for i, replies := range j.learning {
		position := tellingPosition(replies)
		var votes []vote
		for _, reply := range replies {
			votes = append(votes, vote{replica: reply.Replica, Sample: reply.Positions[position]})
		}
		centre := central(votes)
		var distances []float64
		for _, v := range votes {
			distances = append(distances, distance(centre, v.Sample))
		}
		// The nearer half may be all that comes from replicas like the centre's.
		slices.Sort(distances)
		noises = append(noises, distances[len(distances)/2-1])
		entry := Entry{Prompt: Prompts[i], Position: position, Logprobs: centre}
		j.reference.Prompts = append(j.reference.Prompts, entry)
		if position > 0 {
			j.reference.Version = latestVersion
		}
	}
	slices.Sort(noises)
	j.reference.Noise, j.learning = noises[len(noises)/2], [len(Prompts)][]Reply{}
}

// tellingPosition is the first at which the model has a choice, or else the first of all.
// The tokens before it are all but certain, so every reply gets there by the same text.
func tellingPosition(replies []Reply) int {
	for position := 0; ; position++ {
		for _, reply := range replies {
			if position == len(reply.Positions) {
				return 0
			}
		}
		if slices.ContainsFunc(replies, func(reply Reply) bool { return hasChoice(reply.Positions[position]) }) {
			return position
		}
	}
}

func hasChoice(s Sample) bool { return math.Exp(slices.Max(slices.Collect(maps.Values(s)))) < certain }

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
